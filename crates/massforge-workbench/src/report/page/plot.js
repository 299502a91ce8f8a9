// A canvas with time along it, and the shapes that the charts draw there.

const TICK_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900,
  1800, 3600, 7200, 10800, 21600, 43200, 86400,
];
const EDGE = 8;

const resolvedColours = new Map();
const plots = [];

/** A canvas cannot read `light-dark()`, so an element resolves it. */
function resolveColour(name) {
  if (!resolvedColours.has(name)) {
    const probe = document.body.appendChild(element("i"));
    probe.style.color = `var(--${name})`;
    resolvedColours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return resolvedColours.get(name);
}

/** The least of 1, 2, 5, 10, 20… times a power of ten that reaches `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step - 1e-9);
  const length = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step + 0);
}

/** How many of the `[time, value]` points lie at or before `time`. */
function pointsUpTo(points, time) {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A curve's value, or null where it has a gap. */
function valueAt(points, time) {
  const count = pointsUpTo(points, time);
  const [before, after] = [points[count - 1], points[count]];
  if (before?.[1] == null || after?.[1] == null) return before?.[1] ?? null;
  return before[1] + ((after[1] - before[1]) * (time - before[0])) / (after[0] - before[0]);
}

/** The unbroken stretches of a curve that reach into the view. */
function visibleStretches(points) {
  const first = Math.max(0, pointsUpTo(points, view.from - 1e-9) - 1);
  const stretches = [[]];
  for (const point of points.slice(first, pointsUpTo(points, view.to) + 1)) {
    if (point[1] == null) stretches.push([]);
    else stretches.at(-1).push(point);
  }
  return stretches.filter((stretch) => stretch.length);
}

function extent(points) {
  const values = points.map(([, value]) => value).filter((value) => value != null);
  const pick = (choose, start) => values.reduce((a, b) => choose(a, b), start);
  return [pick(Math.min, Infinity), pick(Math.max, -Infinity)];
}

class Plot {
  /** `range` is the stretch of time across it, and `left` the room kept for an axis. */
  constructor(height, paint, { range = view, left = EDGE } = {}) {
    Object.assign(this, { height, paint, range, left, canvas: element("canvas") });
    this.canvas.style.height = `${height}px`;
    this.pen = this.canvas.getContext("2d");
    plots.push(this);
  }

  x(time) {
    const x = this.left + ((time - this.range.from) / this.range.span) * this.width;
    return clamp(x, -1e6, 1e6);
  }

  locate(pointer) {
    const box = this.canvas.getBoundingClientRect();
    return { x: pointer.clientX - box.left, y: pointer.clientY - box.top };
  }

  timeAt(pointer) {
    return this.range.from + ((this.locate(pointer).x - this.left) / this.width) * this.range.span;
  }

  /** Draws it if it can be seen. The rest wait for the scroll that brings them in. */
  redraw() {
    const { top, bottom, width } = this.canvas.getBoundingClientRect();
    this.width = Math.max(1, width - this.left - EDGE);
    this.stale = bottom < -innerHeight || top > 2 * innerHeight;
    if (this.stale) return;
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = "500 11px Inter, system-ui, sans-serif";
    this.pen.textBaseline = "middle";
    this.pen.lineJoin = "round";
    this.paint(this);
  }

  ink(colour, alpha = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = resolveColour(colour);
    this.pen.globalAlpha = alpha;
    return this.pen;
  }

  box(left, top, width, height, colour, alpha, radius = 0) {
    const pen = this.ink(colour, alpha);
    pen.beginPath();
    pen.roundRect(left, top, width, height, radius);
    pen.fill();
  }

  text(text, x, y, colour, align = "left") {
    const pen = this.ink(colour);
    pen.textAlign = align;
    pen.fillText(text, x, y);
  }

  measure(text) {
    return this.pen.measureText(text).width;
  }

  rule(time, colour, alpha) {
    if (time != null) this.box(Math.round(this.x(time)), 0, 1, this.height, colour, alpha);
  }

  ticks() {
    const least = (view.span * (view.to >= 3600 ? 110 : 70)) / this.width;
    const step = TICK_STEPS.find((step) => step >= least) ?? 86400 * roundStep(least / 86400);
    return multiples(step, view.from, view.to);
  }

  grid() {
    for (const time of this.ticks()) this.rule(time, "line", 0.55);
    for (const mark of run.marks) this.rule(mark.time, "warn", 0.7);
  }

  cursors() {
    this.rule(view.pinned, "accent");
    this.rule(view.cursor, "text", 0.45);
  }

  /** A curve, filled down to `floor` if there is one. `y` places a value. */
  curve(points, y, colour, { floor, weight = 1.5, dashes = [] } = {}) {
    for (const stretch of visibleStretches(points)) {
      const path = new Path2D();
      for (const [time, value] of stretch) path.lineTo(this.x(time), y(value));
      this.pen.lineWidth = weight;
      this.pen.setLineDash(dashes);
      this.ink(colour).stroke(path);
      if (floor == null) continue;
      path.lineTo(this.x(stretch.at(-1)[0]), floor);
      path.lineTo(this.x(stretch[0][0]), floor);
      this.ink(colour, 0.13).fill(path);
    }
  }
}

function keepPlotsDrawn() {
  const redraw = () => plots.forEach((plot) => plot.redraw());
  view.watchers.push(redraw);
  addEventListener("resize", redraw);
  addEventListener("scroll", () => {
    showTip();
    plots.forEach((plot) => plot.stale && plot.redraw());
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    resolvedColours.clear();
    redraw();
  });
}
