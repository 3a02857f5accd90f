// The files inside the page: pictures, figures and tables. Each is compressed, and then in Base64.
const bundle = JSON.parse(document.getElementById("bundle").textContent);

function unpack(name) {
  const bytes = Uint8Array.from(atob(bundle[name]), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

// A string among the children becomes text, so a user's label can never become markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function swatch(color) {
  return element("i", { className: "swatch", style: `background:${color}` });
}
