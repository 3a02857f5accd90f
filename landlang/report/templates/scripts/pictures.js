// A picture has a number for each pixel: an index into a legend, or the part of a zone.
const atlas = JSON.parse(document.getElementById("atlas").textContent);
const OUTSIDE = 255;
const [ROWS, COLUMNS] = atlas.cells.map((side) => Math.ceil(side / atlas.stride));

function remembered(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

async function pixels(name) {
  const bytes = await unpack(name);
  return bytes.byteLength > ROWS * COLUMNS ? new Uint16Array(bytes) : new Uint8Array(bytes);
}

const picture = remembered(pixels);

// A simulated year has only the cells that changed. Keeping just those saves memory.
const changes = remembered(async (name) => {
  const [all, found] = [await pixels(name), []];
  for (let i = 0; i < all.length; i++) if (all[i] !== OUTSIDE) found.push(i);
  const cells = Uint32Array.from(found);
  return { cells, values: Uint8Array.from(cells, (cell) => all[cell]) };
});

// Return a layer's map of a year: its last whole frame, with each later frame of changes.
// `base` is the map that change is counted from: a scenario's start, or else the first map.
async function mapOf(layer, year) {
  const frames = layer.filter(([at], index) => at <= year || index === 0);
  const whole = frames.findLastIndex(([, , overlay]) => !overlay);
  const steps = await Promise.all(frames.slice(whole + 1).map(([, name]) => changes(name)));
  const values = (await picture(frames[whole][1])).slice();
  for (const step of steps) step.cells.forEach((cell, i) => { values[cell] = step.values[i]; });
  const [since, name] = frames[steps.length ? whole : 0];
  return { values, base: await picture(name), since, year: frames.at(-1)[0], simulated: steps.length > 0 };
}

// Return the index of each cell in the legend of a difference, in one class or (below 0) in all.
async function differenceOf({ scenario, reference, year }, chosen) {
  const [own, other] = await Promise.all([scenario, reference].map((name) => mapOf(atlas.land[name], year)));
  const kind = (start, a, b) => (a === b ? 0 : a === start ? 1 : b === start ? 2 : 3);
  const inClass = (start, a, b) => (a === b ? 0 : a ? (start ? 1 : 2) : start ? 3 : 4);
  return own.values.map((a, i) => {
    const [start, b] = [own.base[i], other.values[i]];
    if (a === OUTSIDE) return OUTSIDE;
    return chosen < 0 ? kind(start, a, b) : inClass(start === chosen, a === chosen, b === chosen);
  });
}

// Return the classes that one cell has in a layer, each with its first and its last year.
async function historyOf(layer, cell) {
  const spells = [];
  for (const [year, name, overlay] of layer) {
    let value;
    if (overlay) {
      const { cells, values } = await changes(name);
      value = values[cells.indexOf(cell)] ?? spells.at(-1).value;
    } else {
      value = (await picture(name))[cell];
    }
    if (value === spells.at(-1)?.value) spells.at(-1).last = year;
    else spells.push({ value, first: year, last: year });
  }
  return spells;
}
