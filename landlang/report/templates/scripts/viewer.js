// A viewer shows one map, or two with a swipe between them. Its controls are its only state: each
// change reads them all again, so the map, its labels and its legend cannot fall behind them.
const STEP_MS = 500;

function viewer(root) {
  const find = (selector) => root.querySelector(selector);
  const { name, title, layers, legend, differences } = JSON.parse(root.dataset.viewer);
  const years = [...new Set(Object.values(layers).flat().map(([year]) => year))].sort((a, b) => a - b);
  const [map, canvas, slider, swipe, play] = [".map", ".map canvas", ".year", ".swipe", ".play"].map(find);
  const [first, second, chosenClass, zone, onlyChange] = [".first", ".second", ".class", ".zone", ".only"].map(find);
  const tags = [...root.querySelectorAll(".tag")];
  const view = new View(canvas, paint, point);
  let [sides, parts, latest, described, playing] = [[], null, 0, null, null];

  if (slider) slider.value = slider.max = years.length - 1;
  map.style.aspectRatio = Math.min(2.4, Math.max(0.8, SPAN_X / SPAN_Y));

  const cut = () => (sides[1] ? (view.size[0] * swipe.value) / 100 : view.size[0]);
  const pixelOf = ([x, y]) => {
    const [row, column] = [pixelAt(y, 0), pixelAt(x, 1)];
    return row < 0 || column < 0 ? null : row * COLUMNS + column;
  };

  async function load(choice) {
    if (differences[choice]) {
      const [difference, index] = [differences[choice], +chosenClass.value];
      const { keys, total } = difference.legends[index + 1];
      return { values: await differenceOf(difference, index), keys, total, label: `${choice}, ${difference.year}` };
    }
    const found = await mapOf(layers[choice], slider ? years[slider.value] : Infinity);
    const mapped = !found.simulated && layers[choice].some(([, , overlay]) => overlay);
    const faded = onlyChange?.checked;
    const label = `${mapped ? "as mapped" : choice}, ${found.year}${faded ? `: change since ${found.since}` : ""}`;
    return { values: found.values, unchanged: faded && found.base, keys: legend, label };
  }

  async function update() {
    const turn = ++latest;
    root.ariaBusy = true;
    if (slider) find("output").textContent = slider.ariaValueText = years[slider.value];
    const outlined = atlas.zones[zone?.value];
    const choices = [first.value, second?.value].filter(Boolean);
    const loaded = await Promise.all([outlined && picture(outlined.picture), ...choices.map(load)]);
    if (turn !== latest) return;
    [parts, ...sides] = loaded;
    find(".outlined").textContent = outlined ? `The dark line is the border of ${outlined.name}.` : "";
    find(".legend").replaceChildren(...sides[0].keys.map(({ label, color, area }) =>
      element("li", {}, swatch(color), element("span", {}, label), ...(area ? [element("b", {}, area)] : []))));
    find(".total").textContent = sides[0].total ?? "";
    swipe.hidden = !sides[1];
    paint();
    root.ariaBusy = false;
  }

  function paint() {
    if (!sides.length || !canvas.clientWidth) return;
    const [[width, height], density] = [view.size, Math.max(2, devicePixelRatio)];
    [canvas.width, canvas.height] = [width * density, height * density];
    const [[x, y], edge] = [view.groundAt([0, 0]), Math.round(cut() * density)];
    const frame = { x, y, scale: view.scale * density };
    paintMap(canvas, sides[0], parts, frame, 0, Math.min(edge, canvas.width));
    if (sides[1]) paintMap(canvas, sides[1], parts, frame, edge);
    // A side has a label only while some of its map is in view.
    const [left, right] = [0, SPAN_X].map((ground) => view.placeOf([ground, 0])[0]);
    const inView = [cut() > Math.max(0, left) + 1, cut() < Math.min(width, right) - 1];
    tags.forEach((tag, side) => {
      tag.hidden = !sides[side] || !inView[side];
      tag.textContent = sides[side]?.label ?? "";
    });
    map.style.setProperty("--cut", `${cut()}px`);
    map.classList.toggle("split", Boolean(sides[1]) && inView.every(Boolean));
    map.classList.toggle("zoomed", view.zoom > 1);
    const [length, words] = scaleBar(width / 4 / view.scale);
    find(".scale i").style.width = `${length * view.scale}px`;
    find(".scale span").textContent = words;
    point();
  }

  // Mark the legend's entry for the cell under the mouse, or else for the chosen cell.
  async function point() {
    if (!sides.length) return;
    const [pixel, marker] = [view.chosen && pixelOf(view.chosen), find(".chosen")];
    const place = view.pointer ?? (view.chosen && view.placeOf(view.chosen));
    const value = place && (sides[+(place[0] > cut())] ?? sides[0]).values[pixelOf(view.groundAt(place))];
    [...find(".legend").children].forEach((key, index) => key.classList.toggle("pointed", index === value));
    marker.hidden = find(".cell").hidden = pixel === null;
    const says = pixel === null ? "" : sides.map(({ label, keys, values }) => `${label}: ${keys[values[pixel]]?.label ?? "no class"}.`).join(" ");
    if (find(".says").textContent !== says) find(".says").textContent = says;
    if (pixel !== null) {
      const [left, top] = view.placeOf(view.chosen).map((at) => `${at}px`);
      const [width, height] = view.cellSides.map((side) => `${Math.max(10, side * view.scale)}px`);
      Object.assign(marker.style, { left, top, width, height });
    }
    if (pixel === described) return;
    described = pixel;
    const facts = pixel === null ? [] : await describeCell(pixel);
    if (pixel === described) find(".cell").replaceChildren(...facts);
  }

  function stop() {
    playing = null;
    play.textContent = "Play";
  }

  async function playYears() {
    const turn = (playing = Symbol("playing"));
    play.textContent = "Pause";
    for (let at = slider.value === slider.max ? 0 : +slider.value + 1; playing === turn; at++) {
      slider.value = at;
      await update();
      if (at >= slider.max && playing === turn) stop();
      await new Promise((resolve) => { setTimeout(resolve, STEP_MS); });
    }
  }

  const sheets = () => sides.map((side) => sheet(side, parts, view.visible));

  // Paper has no swipe, so each side gets a whole map of its own.
  function fillPaper() {
    find(".paper").replaceChildren(...sheets().map((each, side) => {
      Object.assign(each, { role: "img", ariaLabel: sides[side].label });
      return element("div", {}, element("b", {}, sides[side].label), each);
    }));
  }

  find(".controls").addEventListener("input", update);
  swipe.addEventListener("input", paint);
  slider?.addEventListener("input", stop);
  play?.addEventListener("click", () => (playing ? stop() : playYears()));
  for (const button of root.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => view.zoomBy(+button.dataset.zoom));
  }
  find(".save button").addEventListener("click", () => {
    const note = [sides[0].total, find(".outlined").textContent, atlas.note].join(" ");
    saveCanvas(`${name}.png`, poster(title, sheets(), sides.map(({ label }) => label), sides[0].keys, note));
  });
  addEventListener("beforeprint", fillPaper);
  // After Back, a browser may put earlier values into the controls, with no event of their own.
  addEventListener("pageshow", () => setTimeout(update));
  new ResizeObserver(() => view.panBy([0, 0])).observe(map);
  update();
}

document.querySelectorAll(".viewer").forEach(viewer);
