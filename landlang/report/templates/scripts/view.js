// The part of the ground that a map shows, and how a mouse, a finger or the keyboard moves it.
class View {
  zoom = 1;
  centre = [SPAN_X / 2, SPAN_Y / 2];
  chosen = null; // the ground of the cell that was clicked, tapped or reached by keyboard
  pointer = null; // where a mouse is over the map, in pixels

  constructor(canvas, onChange, onPoint) {
    Object.assign(this, { canvas, onChange, onPoint });
    this.listenToPointers();
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("dblclick", (event) => this.zoomBy(2, this.groundAt(this.inCanvas(event))));
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-Math.max(-60, Math.min(60, event.deltaY)) / 150), this.groundAt(this.inCanvas(event)));
    }, { passive: false });
  }

  // A hidden canvas has no size, as on paper. The view then keeps the size that it last had.
  get size() {
    if (this.canvas.clientWidth) this.lastSize = [this.canvas.clientWidth, this.canvas.clientHeight];
    return this.lastSize ?? [SPAN_X, SPAN_Y];
  }

  // This is in pixels for each unit of ground.
  get scale() { return this.zoom * Math.min(this.size[0] / SPAN_X, this.size[1] / SPAN_Y); }

  get cellSides() { return atlas.span.map((span, axis) => (span / atlas.cells[1 - axis]) * atlas.stride); }

  // These are the left, top, width and height of the part of the map that is in view.
  get visible() {
    const [x, y] = this.groundAt([0, 0]).map((at) => Math.max(0, at));
    const [right, bottom] = this.groundAt(this.size).map((at, axis) => Math.min(atlas.span[axis], at));
    return [x, y, right - x, bottom - y];
  }

  groundAt(place) { return place.map((at, axis) => this.centre[axis] + (at - this.size[axis] / 2) / this.scale); }

  placeOf(ground) { return ground.map((at, axis) => this.size[axis] / 2 + (at - this.centre[axis]) * this.scale); }

  inCanvas({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top];
  }

  panBy(shift) {
    this.centre = this.centre.map((at, axis) => {
      const [span, half] = [atlas.span[axis], this.size[axis] / this.scale / 2];
      // The view stays inside what it shows at a zoom of 1, and its middle stays on the map.
      const slack = Math.min(half * (this.zoom - 1), span / 2);
      return Math.min(span / 2 + slack, Math.max(span / 2 - slack, at + shift[axis]));
    });
    this.onChange();
  }

  // Zoom so that the ground at `anchor` does not move. At the deepest, a cell is 64 pixels wide.
  zoomBy(factor, anchor = this.chosen ?? this.centre) {
    const deepest = Math.max(4, (64 * this.zoom) / this.scale / this.cellSides[0]);
    const before = this.zoom;
    this.zoom = Math.min(deepest, Math.max(1, before * factor));
    this.panBy(anchor.map((at, axis) => (at - this.centre[axis]) * (1 - before / this.zoom)));
  }

  // Choose the cell at some ground, by its middle. Beyond the map, choose none.
  choose(ground) {
    const inside = ground?.every((at, axis) => at >= 0 && at < atlas.span[axis]);
    const middle = (at, axis) => {
      const first = Math.floor(at / this.cellSides[axis]) * this.cellSides[axis];
      return (first + Math.min(first + this.cellSides[axis], atlas.span[axis])) / 2;
    };
    this.chosen = inside ? ground.map(middle) : null;
    this.onPoint();
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0, Home: 0 }[event.key];
    if (!way && factor === undefined && event.key !== "Escape") return;
    event.preventDefault();
    this.pointer = null;
    if (factor !== undefined) this.zoomBy(factor);
    else if (!way) this.choose(null);
    else if (event.shiftKey) this.panBy(way.map((sign, axis) => (sign * this.size[axis]) / 4 / this.scale));
    else this.step(way);
  }

  // Move the chosen cell by about 10 pixels, and keep it in view. If none is in view, take the middle.
  step(way) {
    const margin = (ground) => this.placeOf(ground).map((at, axis) => Math.min(at, this.size[axis] - at));
    if (!this.chosen || margin(this.chosen).some((room) => room < 0)) return this.choose(this.centre);
    this.choose(this.chosen.map((at, axis) => {
      const side = this.cellSides[axis];
      const moved = at + way[axis] * side * Math.max(1, Math.round(10 / this.scale / side));
      return Math.max(0, Math.min(atlas.span[axis] * 0.999999, moved));
    }));
    const lacking = margin(this.chosen).map((room) => Math.max(0, 40 - room) / this.scale);
    return this.panBy(lacking.map((length, axis) => length * Math.sign(this.chosen[axis] - this.centre[axis])));
  }

  listenToPointers() {
    const [held, listen] = [new Map(), (type, act) => this.canvas.addEventListener(type, act)];
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    let travel = 0;
    listen("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      travel = held.size ? Infinity : 0;
      held.set(event.pointerId, this.inCanvas(event));
    });
    listen("pointermove", (event) => {
      const [place, before] = [this.inCanvas(event), held.get(event.pointerId)];
      this.pointer = event.pointerType === "touch" ? null : place;
      if (!before) return this.onPoint();
      const other = [...held.values()].find((each) => each !== before);
      held.set(event.pointerId, place);
      travel += apart(place, before);
      if (other) return this.zoomBy(apart(place, other) / (apart(before, other) || 1), this.groundAt(other));
      return this.panBy(place.map((at, axis) => (before[axis] - at) / this.scale));
    });
    listen("pointerup", (event) => travel < 6 && held.has(event.pointerId) && this.choose(this.groundAt(this.inCanvas(event))));
    listen("lostpointercapture", (event) => held.delete(event.pointerId));
    listen("pointerleave", () => { this.pointer = null; this.onPoint(); });
  }
}
