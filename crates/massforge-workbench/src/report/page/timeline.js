// The timeline: an overview of the whole run, a ruler, and the lanes.

const OVERVIEW_HEIGHT = 40;
const RULER_HEIGHT = 26;

/** Damage rises from the middle line and healing hangs from it, each on its own scale. */
function paintOverview(plot) {
  const { step } = run.activity;
  const [damage, healing] = ["damage", "healing"].map((kind) => run.activity.bars.map((bar) => bar[kind]));
  const middle = healing.some(Boolean) ? 25 : OVERVIEW_HEIGHT - 4;
  const bars = (amounts, colour, reach) => {
    const peak = Math.max(...amounts);
    amounts.forEach((amount, index) => {
      if (!amount) return;
      const [left, width] = place(plot, index * step, Math.min((index + 1) * step, fullSpan));
      plot.box(left, middle, width, reach * Math.max(0.04, Math.sqrt(amount / peak)), colour, 0.7);
    });
  };
  bars(damage, "bad", 3 - middle);
  bars(healing, "good", OVERVIEW_HEIGHT - middle - 2);
  if (view.span >= fullSpan) return;
  const [left, width] = place(plot, view.from, view.to);
  plot.box(left, 0, width, OVERVIEW_HEIGHT, "accent", 0.1, 3);
  plot.ink("accent").strokeRect(left, 0.5, width, OVERVIEW_HEIGHT - 1);
}

function overviewLane() {
  const plot = new Plot(OVERVIEW_HEIGHT, paintOverview, { range: { from: 0, span: fullSpan } });
  const follow = (event) => event.buttons && view.centre(plot.timeAt(event));
  plot.canvas.addEventListener("pointerdown", follow);
  plot.canvas.addEventListener("pointermove", follow);
  const key = (colour, name) => element("div", "reading muted", element("span", "", swatch(colour), name));
  const label = element("div", "label", key("bad", "damage"), key("good", "healing"));
  return element("div", "lane overview", label, plot.canvas);
}

/** Flags give way to those before them, and the times of the ticks to any flag. */
function paintRuler(plot) {
  const y = RULER_HEIGHT / 2 + 1;
  const taken = [];
  const write = (text, time, background) => {
    if (time == null || time < view.from - 1e-9 || time > view.to + 1e-9) return;
    const width = plot.measure(text) + 12;
    const left = clamp(plot.x(time) - width / 2, 0, plot.width + 2 * EDGE - width);
    if (taken.some(([from, to]) => left < to && left + width > from)) return;
    taken.push([left, left + width]);
    if (background) plot.box(left, y - 9, width, 18, background, 1, 5);
    plot.text(text, left + 6, y, background ? "card" : "muted");
  };
  write(clock(view.cursor ?? 0, view.span > 600 ? 0 : 2), view.cursor, "text");
  write(clock(view.pinned ?? 0), view.pinned, "accent");
  for (const mark of run.marks) write(nameOf(mark.label), mark.time, "warn");
  for (const time of plot.ticks()) write(clock(time), time);
}

/** Gives each curve the range of its attribute over all lanes. Returns whether that flattens any. */
function shareScales(lanes) {
  const kinds = [...Map.groupBy(lanes.flatMap((lane) => lane.curves), (curve) => curve.name).values()];
  for (const curves of kinds) {
    const shared = { low: Math.min(...curves.map((it) => it.low)), high: Math.max(...curves.map((it) => it.high)) };
    for (const curve of curves) curve.shared = shared;
  }
  return kinds.flat().some(({ high, shared }) => high > 0 && shared.high > LOPSIDED * high);
}

function buildTimeline(lanes) {
  const ruler = new Plot(RULER_HEIGHT, paintRuler);
  steer(ruler);
  byId("one-scale").checked = !shareScales(lanes);
  byId("one-scale").onchange = () => view.update({});
  byId("lanes").append(
    overviewLane(),
    element("div", "lane ruler", element("div", "label"), ruler.canvas),
    ...(lanes.length ? lanes.map((lane) => lane.node()) : [element("p", "empty", "The scenario spawned nothing.")]),
  );
  steerByKeys(byId("timeline"));
  const around = () => view.pinned ?? undefined;
  byId("zoom-in").onclick = () => view.zoom(2, around());
  byId("zoom-out").onclick = () => view.zoom(0.5, around());
  byId("zoom-fit").onclick = () => view.fit();
  byId("zoom-fight").hidden = !run.fight;
  byId("zoom-fight").onclick = () => view.fitFight();
  view.watchers.push(() => {
    const decimals = view.span > 600 ? 0 : view.span > 1 ? 2 : 3;
    byId("range").textContent = `${clock(view.from, decimals)} – ${clock(view.to, decimals)}`;
    byId("zoom-out").disabled = byId("zoom-fit").disabled = view.span >= fullSpan * (1 - 1e-9);
  });
}
