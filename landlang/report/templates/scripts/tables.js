// A table that is too wide for a phone or for paper is stacked: each row becomes a list.
const PAPER_WIDTH = 680; // in pixels, between the margins of an A4 sheet
const tables = [...document.querySelectorAll("table")];

function label(table) {
  const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = titles[cell.cellIndex];
}

// All the tables are measured before any is changed, so that the page is laid out only once.
function fitTables(width) {
  for (const table of tables) table.className = "narrowest";
  const tooWide = tables.map((table) => table.offsetWidth > (width ?? table.parentElement.clientWidth));
  tables.forEach((table, i) => {
    if (tooWide[i]) label(table);
    table.className = tooWide[i] ? "stacked" : "";
  });
}

let [fittedWidth, folded] = [0, null];
new ResizeObserver(() => {
  if (folded || document.body.clientWidth === fittedWidth) return;
  fittedWidth = document.body.clientWidth;
  requestAnimationFrame(() => folded || fitTables());
}).observe(document.body);

for (const details of document.querySelectorAll("details:not([open]):has(table)")) {
  details.addEventListener("toggle", () => folded || fitTables());
}

// Open every folded part for printing, and fold it again afterwards.
addEventListener("beforeprint", () => {
  folded ??= [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
  document.body.classList.add("printed");
  fitTables(PAPER_WIDTH);
});
addEventListener("afterprint", () => {
  for (const details of folded ?? []) details.open = false;
  folded = null;
  document.body.classList.remove("printed");
  fitTables();
});
