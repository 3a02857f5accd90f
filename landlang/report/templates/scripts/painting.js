// Painting a map on a canvas: for the screen, for paper, and for a saved file.
const INK = "#1c2430";
const [SPAN_X, SPAN_Y] = atlas.span;

function packed(color, strength = 1) {
  const channel = (at) => Math.round(255 + strength * (parseInt(color.slice(at, at + 2), 16) - 255));
  return new Uint32Array(Uint8Array.of(channel(1), channel(3), channel(5), 255).buffer)[0];
}

// Return the row or the column of the picture at a distance from its edge, or -1 beyond it.
function pixelAt(distance, axis) {
  const share = distance / atlas.span[1 - axis];
  return share < 0 || share >= 1 ? -1 : Math.floor((share * atlas.cells[axis]) / atlas.stride);
}

// Paint the canvas's columns `from` to `to`. `frame` has the ground at its top left corner, and its
// pixels for each unit of ground. `parts` is the picture of the zone to outline, if there is one.
function paintMap(canvas, shown, parts, frame, from = 0, to = canvas.width) {
  const [width, height, line] = [to - from, canvas.height, Math.max(2, Math.round(canvas.width / 600))];
  if (width < 1 || height < 1) return;
  const along = (length, first, corner, axis) =>
    Int32Array.from({ length: length + 2 * line }, (_, i) => pixelAt(corner + (first + i - line + 0.5) / frame.scale, axis));
  const [columns, rows] = [along(width, from, frame.x, 1), along(height, 0, frame.y, 0)];
  const palette = (strength) => Uint32Array.from({ length: 256 }, (_, i) => (shown.keys[i] ? packed(shown.keys[i].color, strength) : 0));
  const [full, faint, dark, light] = [palette(1), palette(0.16), packed(INK), packed("#ffffff")];
  const image = new ImageData(width, height);
  const [out, { values, unchanged }] = [new Uint32Array(image.data.buffer), shown];
  const partAt = (y, x) => (rows[y] < 0 || columns[x] < 0 ? 0 : parts[rows[y] * COLUMNS + columns[x]]);
  for (let y = line, i = 0; y < height + line; y++) {
    for (let x = line; x < width + line; x++, i++) {
      if (rows[y] < 0 || columns[x] < 0) continue;
      const cell = rows[y] * COLUMNS + columns[x];
      out[i] = (unchanged && unchanged[cell] === values[cell] ? faint : full)[values[cell]];
      if (!parts) continue;
      // A border is a dark line beside a light one, so that it shows on any colour.
      const part = parts[cell];
      if (partAt(y + line, x) !== part || partAt(y, x + line) !== part) out[i] = dark;
      else if (partAt(y - 1, x) !== part || partAt(y, x - 1) !== part) out[i] = light;
    }
  }
  canvas.getContext("2d").putImageData(image, from, 0);
}

// Return a round length of at most `most`, and its words.
function scaleBar(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  const length = power * [5, 2, 1].find((n) => n * power <= most * 1.0001);
  const [amount, unit] = !atlas.metric ? [length, "cells"] : length < 1000 ? [length, "m"] : [length / 1000, "km"];
  return [length, `${+amount.toPrecision(1)} ${unit}`];
}

// Return a canvas with one whole map of a rectangle of ground, and a scale bar below it.
function sheet(shown, parts, [x, y, width, height]) {
  const scale = 1200 / Math.max(width, height);
  const map = element("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  paintMap(map, shown, parts, { x, y, scale });
  const canvas = element("canvas", { width: Math.max(map.width, 600), height: map.height + 50 });
  const [pen, [length, words]] = [canvas.getContext("2d"), scaleBar(canvas.width / 4 / scale)];
  pen.drawImage(map, 0, 0);
  Object.assign(pen, { fillStyle: INK, font: "32px system-ui, sans-serif" });
  pen.fillRect(0, map.height + 26, length * scale, 8);
  pen.fillText(words, length * scale + 12, map.height + 41);
  return canvas;
}

// Return a canvas with a title, the sheets side by side under their labels, a legend and a note.
function poster(title, sheets, labels, keys, note) {
  const [margin, lineHeight, notes] = [40, 46, []];
  const pitch = sheets[0].width + margin;
  const canvas = element("canvas", { width: Math.max(1200, margin + sheets.length * pitch) });
  const [pen, room] = [canvas.getContext("2d"), canvas.width - 2 * margin];
  pen.font = "24px system-ui, sans-serif";
  for (const word of note.split(" ").filter(Boolean)) {
    const longer = `${notes.at(-1)} ${word}`;
    if (notes.length && pen.measureText(longer).width <= room) notes[notes.length - 1] = longer;
    else notes.push(word);
  }
  const columns = Math.floor(room / 1000);
  const [top, legendRows] = [150 + sheets[0].height + 20, Math.ceil(keys.length / columns)];
  canvas.height = top + lineHeight * (legendRows + notes.length) + margin;
  const box = (color, ...place) => { pen.fillStyle = color; pen.fillRect(...place); };
  const write = (text, font, x, y, most) => {
    Object.assign(pen, { fillStyle: INK, font: `${font} system-ui, sans-serif` });
    pen.fillText(text, x, y, most);
  };
  box("#fff", 0, 0, canvas.width, canvas.height);
  write(title, "bold 40px", margin, 70, room);
  sheets.forEach((each, i) => {
    write(labels[i], "32px", margin + i * pitch, 130, sheets[1] ? each.width : room);
    pen.drawImage(each, margin + i * pitch, 150);
  });
  keys.forEach(({ color, label, area }, i) => {
    const [x, y] = [margin + (Math.floor(i / legendRows) * room) / columns, top + (i % legendRows) * lineHeight];
    box(color, x, y, 32, 32);
    write(area ? `${label}: ${area}` : label, "30px", x + 44, y + 27, room / columns - 60);
  });
  notes.forEach((line, i) => write(line, "24px", margin, top + lineHeight * (legendRows + i) + 30, room));
  return canvas;
}
