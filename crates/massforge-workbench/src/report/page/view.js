// The stretch of time that every chart shows, and the gestures that move it.

const SHORTEST_VIEW = 0.01;
const DRAG_PIXELS = 4;
const fullSpan = run.duration > 0 ? Math.max(run.duration, SHORTEST_VIEW) : 1;

const view = {
  from: 0,
  to: fullSpan,
  /** The time under the pointer, and that of the selected event. */
  cursor: null,
  pinned: null,
  watchers: [],

  get span() {
    return this.to - this.from;
  },

  update(changes) {
    Object.assign(this, changes);
    for (const watcher of this.watchers) watcher(changes);
  },

  show(start, wanted) {
    const span = clamp(wanted, SHORTEST_VIEW, fullSpan);
    const from = clamp(start, 0, fullSpan - span);
    this.update({ from, to: from + span });
  },

  zoom(factor, around = this.from + this.span / 2) {
    const span = clamp(this.span / factor, SHORTEST_VIEW, fullSpan);
    this.show(around - ((around - this.from) * span) / this.span, span);
  },

  pan(share) {
    this.show(this.from + share * this.span, this.span);
  },

  centre(time) {
    this.show(time - this.span / 2, this.span);
  },

  fit() {
    this.show(0, fullSpan);
  },

  /** Shows the last fight with a little room on each side, or everything if there was none. */
  fitFight() {
    const [start, end] = run.fight ?? [0, fullSpan];
    this.show(start - 0.02 * (end - start), 1.04 * (end - start) || fullSpan);
  },

  pin(time) {
    if (time != null && (time < this.from || time > this.to)) this.centre(time);
    this.update({ pinned: time });
  },
};

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

const KEYS = new Map([
  ["+", () => view.zoom(2)],
  ["=", () => view.zoom(2)],
  ["-", () => view.zoom(0.5)],
  ["0", () => view.fit()],
  ["ArrowLeft", () => view.pan(-0.2)],
  ["ArrowRight", () => view.pan(0.2)],
]);

function steerByKeys(node) {
  node.addEventListener("keydown", (event) => {
    if (!KEYS.has(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS.get(event.key)();
  });
}

/** A plain wheel is left to scroll the page. A touchpad's pinch arrives as a wheel with Ctrl. */
function steerByWheel(plot, event) {
  if (event.ctrlKey || event.metaKey) {
    view.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), plot.timeAt(event));
  } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    view.pan((event.deltaX || event.deltaY) / plot.width);
  } else {
    return;
  }
  event.preventDefault();
}

/** Makes a plot pan and zoom. `describe` gives the tip for a pointer, and `select` takes a click. */
function steer(plot, { describe, select } = {}) {
  const pressed = new Map();
  let travelled = 0;
  const on = (type, handler) => plot.canvas.addEventListener(type, handler, { passive: false });

  function drag(event) {
    const before = pressed.get(event.pointerId);
    pressed.set(event.pointerId, event);
    travelled += Math.abs(event.clientX - before.clientX);
    const other = [...pressed.values()].find((finger) => finger !== event);
    const gap = (finger) => Math.max(20, Math.abs(finger.clientX - other.clientX));
    if (other) view.zoom(gap(event) / gap(before), plot.timeAt(other));
    else view.pan((before.clientX - event.clientX) / plot.width);
  }

  function hover(event) {
    view.update({ cursor: event && clamp(plot.timeAt(event), view.from, view.to) });
    showTip(event, event && describe?.(event));
  }

  on("wheel", (event) => steerByWheel(plot, event));
  on("dblclick", (event) => view.zoom(event.shiftKey ? 1 / 3 : 3, plot.timeAt(event)));
  on("pointerdown", (event) => {
    pressed.set(event.pointerId, event);
    travelled = 0;
    if (event.isTrusted) plot.canvas.setPointerCapture(event.pointerId);
    hover(event);
  });
  on("pointermove", (event) => (pressed.has(event.pointerId) ? drag(event) : hover(event)));
  on("pointerup", (event) => pressed.delete(event.pointerId));
  on("pointercancel", (event) => pressed.delete(event.pointerId) && hover(null));
  on("pointerleave", (event) => event.pointerType !== "touch" && hover(null));
  on("click", (event) => travelled < DRAG_PIXELS && select?.(event));
}
