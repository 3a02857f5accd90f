// Saving a figure or a table from the page, which works with no other file beside it.
function saveFile(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function saveCanvas(name, canvas) {
  canvas.toBlob((blob) => saveFile(name, blob));
}

async function drawn(svg) {
  const image = element("img", { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = element("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas;
}

for (const button of document.querySelectorAll("button[data-file]")) {
  button.addEventListener("click", async () => {
    const { file, name } = button.dataset;
    const type = file.endsWith(".svg") ? "image/svg+xml" : "text/csv";
    const blob = new Blob([await unpack(file)], { type });
    if (name.endsWith(".png")) saveCanvas(name, await drawn(blob));
    else saveFile(name, blob);
  });
}
