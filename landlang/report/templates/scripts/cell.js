// What is known of one cell: where it is, its zones, and its classes through the years.
function coordinates(pixel) {
  const [row, column] = [Math.floor(pixel / COLUMNS), pixel % COLUMNS].map((n) => n * atlas.stride + 0.5);
  const { transform: [a, b, c, d, e, f], system, degrees, decimals } = atlas.place;
  const found = [];
  if (degrees) {
    // The longitude and the latitude are known at the knots of a mesh, and are linear between them.
    const last = degrees[0].length - 1;
    const [y, x] = [(row / atlas.cells[0]) * last, (column / atlas.cells[1]) * last];
    const [i, j] = [y, x].map(Math.floor);
    const across = (knots) => knots[j] + (x - j) * (knots[j + 1] - knots[j]);
    const [east, north] = degrees.map((knots) => across(knots[i]) + (y - i) * (across(knots[i + 1]) - across(knots[i])));
    const angle = (value, sides) => `${Math.abs(value).toFixed(decimals.degrees)}° ${sides[+(value < 0)]}`;
    found.push(`${angle(north, "NS")}, ${angle(((east + 540) % 360) - 180, "EW")}`);
  }
  const [x, y] = [a * column + b * row + c, d * column + e * row + f].map((n) => n.toFixed(decimals.map));
  return [...found, `x ${x}, y ${y} (${system})`];
}

async function zonesOf(pixel) {
  const found = await Promise.all(atlas.zones.map(async ({ name, picture: file, parts }) => {
    const part = parts[(await picture(file))[pixel] - 1];
    return part ? `${name}: ${part}` : part === "" ? name : null;
  }));
  return found.filter(Boolean);
}

function spell({ value, first, last }) {
  const key = atlas.classes[value];
  const years = first === last ? `${first}` : `${first}–${last}`;
  return element("span", { className: "spell" }, ...(key ? [swatch(key.color)] : []), `${key?.label ?? "no class"} ${years} `);
}

// Return the terms and the descriptions of a <dl>.
async function describeCell(pixel) {
  const facts = [["Place", coordinates(pixel).join(" · ")]];
  if (atlas.zones.length) facts.push(["Zones", (await zonesOf(pixel)).join("; ") || "none"]);
  for (const [name, layer] of Object.entries(atlas.land)) {
    // A scenario's history opens with its start map. The years before it are those as mapped.
    const start = Math.max(0, layer.findIndex(([, , overlay]) => overlay) - 1);
    facts.push([name, ...(await historyOf(layer.slice(start), pixel)).map(spell)]);
  }
  return facts.flatMap(([term, ...parts]) => [element("dt", {}, term), element("dd", {}, ...parts)]);
}
