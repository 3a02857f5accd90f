"use strict";
const atlas = JSON.parse(document.getElementById("atlas").textContent);
const DEEPEST_ZOOM = 64;
const decoded = new Map();

function picture(name) {
  if (!decoded.has(name)) {
    decoded.set(name, new Promise((resolve) => {
      const image = new Image();
      image.onload = () => resolve(image);
      image.src = atlas.images[name];
    }));
  }
  return decoded.get(name);
}

// Draw a layer's map of a year: first its last whole frame, then each later frame of changes.
async function compose(layer, year, faded, outline) {
  const frames = layer.filter(([at], index) => at <= year || index === 0);
  const needed = frames.slice(frames.findLastIndex(([, , overlay]) => !overlay));
  const images = await Promise.all(needed.map(([, name]) => picture(name)));
  const sheet = document.createElement("canvas");
  [sheet.width, sheet.height] = [images[0].width, images[0].height];
  const pen = sheet.getContext("2d", { willReadFrequently: true });
  images.forEach((image, index) => {
    pen.globalAlpha = faded && index === 0 ? 0.16 : 1;
    pen.drawImage(image, 0, 0);
  });
  pen.globalAlpha = 1;
  if (outline) pen.drawImage(await picture(outline), 0, 0);
  return { sheet, year: frames.at(-1)[0], simulated: images.length > 1 };
}

function roundLength(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * [5, 2, 1].find((n) => n * power <= most * 1.0001);
}

function viewer(root) {
  const find = (selector) => root.querySelector(selector);
  const layers = JSON.parse(root.dataset.layers);
  const frames = Object.values(layers).flat();
  const years = [...new Set(frames.map(([year]) => year))].sort((a, b) => a - b);
  const [map, canvas, slider, swipe] = [".map", "canvas", ".year", ".swipe"].map(find);
  const [choices, tags] = [".choice select", ".tag"].map((selector) => [...root.querySelectorAll(selector)]);
  const [highlight, zone] = [".only input", ".zones select"].map(find);
  const single = Object.keys(layers).length === 1;
  const [spanX, spanY] = atlas.span;
  const view = { zoom: 1, x: spanX / 2, y: spanY / 2 };
  let sides = [];
  let latest = 0;

  slider.max = years.length - 1;
  slider.value = slider.max;
  find(".years").hidden = Object.values(layers).every((layer) => layer.length === 1);
  find(".only").hidden = !frames.some(([, , overlay]) => overlay);
  for (const part of [swipe, tags[1], ...root.querySelectorAll(".choice")]) part.hidden = single;
  map.style.aspectRatio = Math.min(2.4, Math.max(0.8, spanX / spanY));

  const scale = () => view.zoom * Math.min(map.clientWidth / spanX, map.clientHeight / spanY);

  function paint() {
    const [width, height, k] = [map.clientWidth, map.clientHeight, scale()];
    if (!sides.length || !width) return;
    const within = (centre, span, shown) =>
      shown >= span ? span / 2 : Math.min(span - shown / 2, Math.max(shown / 2, centre));
    view.x = within(view.x, spanX, width / k);
    view.y = within(view.y, spanY, height / k);
    const density = Math.max(2, devicePixelRatio);
    [canvas.width, canvas.height] = [width * density, height * density];
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    const cut = single ? width : (width * swipe.value) / 100;
    sides.forEach(({ sheet }, side) => {
      pen.save();
      pen.beginPath();
      pen.rect(side ? cut : 0, 0, side ? width - cut : cut, height);
      pen.clip();
      pen.imageSmoothingEnabled = spanX * k * density < sheet.width;
      pen.imageSmoothingQuality = "high";
      pen.drawImage(sheet, width / 2 - view.x * k, height / 2 - view.y * k, spanX * k, spanY * k);
      pen.restore();
    });
    if (!single) {
      pen.fillStyle = "#fff";
      pen.fillRect(cut - 2, 0, 4, height);
      pen.fillStyle = "#1c2430";
      pen.fillRect(cut - 0.75, 0, 1.5, height);
    }
    const length = roundLength(width / 4 / k);
    // The length is relative to the map's width, so that it stays right when a printer rescales the map.
    find(".scale i").style.width = `${(100 * length * k) / width}cqw`;
    const [amount, unit] = !atlas.metric ? [length, "cells"] : length < 1000 ? [length, "m"] : [length / 1000, "km"];
    find(".scale span").textContent = `${+amount.toPrecision(1)} ${unit}`;
    map.classList.toggle("zoomed", view.zoom > 1);
  }

  async function update() {
    const [year, turn] = [years[slider.value], ++latest];
    find("output").textContent = year;
    slider.setAttribute("aria-valuetext", year);
    const composed = await Promise.all(
      choices.map((choice) => compose(layers[choice.value], year, highlight.checked, zone.value)),
    );
    if (turn !== latest) return;
    sides = composed;
    find(".outlined").textContent = zone.value && `The dark line is the border of ${zone.selectedOptions[0].text}.`;
    sides.forEach((side, index) => {
      const name = choices[index].value;
      const mapped = !side.simulated && layers[name].some(([, , overlay]) => overlay);
      tags[index].textContent = `${mapped ? "as mapped" : name}, ${side.year}`;
    });
    paint();
  }

  // Zoom so that the place under the pointer does not move.
  function zoomBy(factor, event) {
    const [before, box] = [scale(), map.getBoundingClientRect()];
    view.zoom = Math.min(DEEPEST_ZOOM, Math.max(1, view.zoom * factor));
    if (event) {
      const shift = 1 / before - 1 / scale();
      view.x += (event.clientX - box.left - box.width / 2) * shift;
      view.y += (event.clientY - box.top - box.height / 2) * shift;
    }
    paint();
  }

  // Mark the legend entry of the cell under the pointer, because many colours are hard to tell apart.
  function point(event) {
    if (!sides.length) return;
    const [width, k] = [map.clientWidth, scale()];
    const { sheet } = sides[+(!single && event.offsetX > (width * swipe.value) / 100)];
    const x = ((view.x + (event.offsetX - width / 2) / k) / spanX) * sheet.width;
    const y = ((view.y + (event.offsetY - map.clientHeight / 2) / k) / spanY) * sheet.height;
    const [r, g, b, alpha] = sheet.getContext("2d").getImageData(Math.floor(x), Math.floor(y), 1, 1).data;
    const color = `#${((r << 16) | (g << 8) | b).toString(16).padStart(6, "0")}`;
    for (const key of root.querySelectorAll(".legend li")) {
      key.classList.toggle("pointed", alpha === 255 && key.dataset.color === color);
    }
  }

  for (const control of [slider, highlight, zone, ...choices]) control.addEventListener("input", update);
  swipe.addEventListener("input", paint);
  for (const button of root.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoomBy(+button.dataset.zoom));
  }
  canvas.addEventListener("dblclick", (event) => zoomBy(2, event));
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-Math.max(-60, Math.min(60, event.deltaY)) / 150), event);
  }, { passive: false });
  let held = null;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    held = event;
    point(event);
  });
  canvas.addEventListener("lostpointercapture", () => { held = null; });
  canvas.addEventListener("pointermove", (event) => {
    if (held?.pointerId !== event.pointerId) return point(event);
    view.x -= (event.clientX - held.clientX) / scale();
    view.y -= (event.clientY - held.clientY) / scale();
    held = event;
    paint();
  });
  new ResizeObserver(paint).observe(map);
  update();
}

document.querySelectorAll(".viewer").forEach(viewer);

// Open every folded part for printing, and fold it again afterwards.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
});
