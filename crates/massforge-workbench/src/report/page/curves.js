// One attribute of every lane on one scale, over the timeline's stretch of time.

const CHART = { height: 250, top: 10, floor: 224, axis: 56, tipLines: 12 };
/** A line that peaks this many times higher than another flattens it. */
const LOPSIDED = 5;
/** The lines of one team have its colour, and these tell them apart. */
const DASHES = [[], [8, 3], [2, 3], [10, 3, 2, 3], [4, 6]];

/** For each attribute, and for the size of the crowds, the lines that can be drawn. */
function curveSets() {
  const lanes = run.lanes.filter((lane) => !lane.member);
  const spare = coloursInUse.map((_, index) => seriesColour(index)).filter((it) => !lanes.some((lane) => lane.team === it));
  const style = (lane) => {
    const place = lanes.filter((other) => other.team === lane.team).indexOf(lane);
    if (!lane.team) return { colour: spare.at(run.fight ? -1 - (place % spare.length) : place % spare.length) ?? "muted", dashes: [] };
    return { colour: lane.team, dashes: DASHES[place % DASHES.length] };
  };
  const set = (name, pointsOf) => {
    const lines = lanes.map((lane) => ({ name: nameOf(lane.name), ...style(lane), points: pointsOf(lane) }));
    return { name, lines: lines.filter((line) => line.points) };
  };
  const ofAttribute = (name) => set(nameOf(name), (lane) => lane.curves.find((curve) => curve[0] === name)?.[1]);
  const sets = [...run.attributes.map(ofAttribute), { ...set("living", (lane) => lane.living), isCount: true }];
  return sets.filter(({ lines }) => lines.length);
}

const peakOf = (line) => Math.max(...extent(line.points).map(Math.abs));

function relative(line) {
  const peak = peakOf(line);
  return { ...line, points: line.points.map(([time, value]) => [time, value && value / peak]) };
}

function paintChart(plot, lines, format, leastStep = 0) {
  const [least, most] = extent(lines.flatMap((line) => visibleStretches(line.points).flat()));
  const [low, high] = [Math.min(least, 0), Math.max(most, 0)];
  const step = Math.max(roundStep((high - low || 1) / 5), leastStep);
  const [bottom, top] = [Math.floor(low / step) * step, Math.ceil(high / step) * step || step];
  const y = (value) => CHART.floor - ((value - bottom) / (top - bottom)) * (CHART.floor - CHART.top);
  for (const value of multiples(step, bottom, top)) {
    plot.box(plot.left, Math.round(y(value)), plot.width, 1, "line");
    plot.text(format(value), plot.left - 8, y(value), "muted", "right");
  }
  for (const time of plot.ticks()) {
    const inset = plot.measure(clock(time)) / 2 - EDGE;
    plot.text(clock(time), Math.min(plot.x(time), plot.left + plot.width - inset), CHART.floor + 16, "muted", "center");
  }
  plot.pen.beginPath();
  plot.pen.rect(plot.left - 1, 0, plot.width + 2, CHART.floor + 2);
  plot.pen.clip();
  plot.grid();
  for (const line of lines) plot.curve(line.points, y, line.colour, { weight: 1.75, dashes: line.dashes });
  plot.cursors();
}

/** A sample of a line, for its legend. */
function stroke({ colour, dashes }) {
  const node = tinted(element("span", "stroke"), colour);
  let end = 0;
  const stops = dashes.map((length, index) => `${index % 2 ? "transparent" : "var(--tint)"} ${end}px ${(end += length)}px`);
  if (stops.length) node.style.background = `repeating-linear-gradient(90deg, ${stops})`;
  return node;
}

function describeLines(lines) {
  const values = lines.map((line) => ({ ...line, value: valueAt(line.points, view.cursor) }));
  const highest = values.filter(({ value }) => value != null).sort((a, b) => b.value - a.value);
  const row = (line) => [stroke(line), `${line.name} `, element("b", "", brief(line.value))];
  return [muted(clock(view.cursor, 2)), ...highest.slice(0, CHART.tipLines).map(row)];
}

function buildCurves() {
  const sets = curveSets();
  byId("curves").hidden = !sets.length;
  if (!sets.length) return;
  let chosen;
  const shown = () => chosen.lines.filter((line) => !line.off);
  const paint = (plot) =>
    byId("relative").checked ? paintChart(plot, shown().map(relative), percent) : paintChart(plot, shown(), brief, chosen.isCount ? 1 : 0);
  const plot = new Plot(CHART.height, paint, { left: CHART.axis });
  byId("relative").onchange = () => plot.redraw();
  steer(plot, { describe: () => describeLines(shown()) });

  function legendEntry(line) {
    const toggle = () => {
      line.off = !line.off;
      entry.ariaPressed = !line.off;
      plot.redraw();
    };
    const entry = button("clip", toggle, stroke(line), line.name);
    entry.ariaPressed = !line.off;
    return entry;
  }

  function choose(set) {
    chosen = set;
    const peaks = set.lines.map(peakOf).filter(Boolean);
    byId("relative").checked = !run.fight && Math.max(...peaks) > LOPSIDED * Math.min(...peaks);
    tabs.forEach((tab, index) => (tab.ariaPressed = sets[index] === set));
    byId("legend").replaceChildren(...set.lines.map(legendEntry));
    plot.redraw();
  }

  const tabs = sets.map((set) => button("clip", () => choose(set), set.name));
  byId("attributes").append(...tabs);
  byId("legend").before(plot.canvas);
  choose(sets[0]);
}
