// One lane of the timeline: curves on top, then a row of casts and a row for each effect.

const LANE = { padding: 6, curves: 30, row: 17, bar: 14, label: 44, reading: 16 };
const RESOURCE_COLOURS = ["c0", "c5", "c3", "c6", "c4", "c1"];
const MOST_READINGS = 3;
const UNFINISHED = "unfinished";

function attributeColour(name) {
  const index = run.attributes.indexOf(name);
  return index <= 0 ? "good" : RESOURCE_COLOURS[(index - 1) % RESOURCE_COLOURS.length];
}

/** Puts each span on the first row that is free, preferring the one that its name had last. */
function packRows(spans) {
  const rows = [];
  for (const span of spans) {
    const free = rows.filter((row) => row.at(-1).end <= span.start);
    const row = free.find((row) => row.at(-1).name === span.name) ?? free[0];
    if (row) row.push(span);
    else rows.push([span]);
  }
  return rows;
}

/** The left edge and width of a stretch of time, cut to the canvas and never too thin to see. */
function place(plot, start, end) {
  const left = Math.max(plot.x(start), -EDGE);
  return [left, Math.max(2, Math.min(plot.x(end), plot.width + 3 * EDGE) - left - 1)];
}

/** Writes the text if it fits, and says whether it did. */
function paintLabel(plot, text, [left, width], top, colour) {
  const start = Math.max(left, 0) + 4;
  const fits = width > 12 && start + plot.measure(text) + 3 <= left + width;
  if (fits) plot.text(text, start, top + LANE.bar / 2, colour);
  return fits;
}

/** Names a span that is too short to hold its name, if there is room before the next. */
function paintLabelAfter(plot, span, top, next) {
  const left = plot.x(span.end) + 2;
  const right = plot.x(Math.min(next?.start ?? run.cut ?? Infinity, view.to)) - 2;
  paintLabel(plot, nameOf(span.name), [left, right - left], top, "muted");
}

const isInstant = (cast) => cast.end === cast.start && !cast.ending;

function paintInstant(plot, cast, top, next) {
  const [x, middle] = [plot.x(cast.start), top + LANE.bar / 2];
  const pen = plot.ink(originColour(nameOf(cast.name)));
  pen.beginPath();
  for (const [dx, dy] of [[0, -5], [4, 0], [0, 5], [-4, 0]]) pen.lineTo(x + dx, middle + dy);
  pen.fill();
  paintLabelAfter(plot, cast, top, next);
}

function paintCast(plot, cast, top, next) {
  const [left, width] = place(plot, cast.start, cast.end);
  const cancelled = cast.ending && cast.ending !== UNFINISHED;
  plot.box(left, top, width, LANE.bar, originColour(nameOf(cast.name)), cancelled ? 0.45 : 1, 3);
  if (cancelled) plot.box(left + width - 2, top - 1, 2, LANE.bar + 2, "bad");
  paintPulses(plot, cast, top, "card");
  const named = paintLabel(plot, nameOf(cast.name), [left, width], top, cancelled ? "text" : "card");
  if (!named) paintLabelAfter(plot, cast, top, next);
}

/** Each count of stacks is a block of its own, stronger as the count rises. */
function paintEffect(plot, effect, top, next) {
  const name = nameOf(effect.name);
  const most = extent(effect.stacks)[1];
  const named = effect.stacks.map(([time, stacks], index) => {
    const block = place(plot, time, effect.stacks[index + 1]?.[0] ?? effect.end);
    plot.box(block[0], top, block[1], LANE.bar, originColour(name), 0.28 + (0.3 * (stacks - 1)) / most, 3);
    const labels = most > 1 ? [`${name} ×${stacks}`, `×${stacks}`, `${stacks}`] : [name];
    return labels.findIndex((label) => paintLabel(plot, label, block, top, "text")) === 0;
  });
  if (!named.includes(true)) paintLabelAfter(plot, effect, top, next);
  paintPulses(plot, effect, top, originColour(name));
}

function paintPulses(plot, span, top, colour) {
  const pen = plot.ink(colour);
  for (const time of span.pulses) pen.fillRect(plot.x(time) - 3, top + LANE.bar - 3, 2, 3);
}

function paintDeath(plot, death) {
  const [x, y] = [plot.x(death.start), LANE.padding + 8];
  plot.box(x, 0, plot.x(death.end) - x, plot.height, "muted", 0.1);
  plot.rule(death.start, "bad");
  plot.box(x - 6.5, y - 7, 14, 14, "bad", 1, 7);
  plot.text("×", x + 0.5, y, "card", "center");
}

class Lane {
  constructor(data) {
    this.data = data;
    const rows = (spans, paint) => packRows(spans).map((row) => ({ spans: row, paint }));
    const [instants, casts] = [data.casts.filter(isInstant), data.casts.filter((cast) => !isInstant(cast))];
    this.rows = [...rows(instants, paintInstant), ...rows(casts, paintCast), ...rows(data.effects, paintEffect)];
    const names = this.rows.map(({ spans }) => spans.map((span) => nameOf(span.name)));
    keepApart(names.flat());
    names.forEach((row, index) => {
      keepApart([...row, ...(names[index + 1] ?? [])]);
      row.slice(1).forEach((name, before) => keepApart([row[before], name]));
    });
    this.curves = data.curves.map(([name, points]) => {
      const [low, high] = extent(points);
      return { name: nameOf(name), colour: attributeColour(name), points, low: Math.min(low, 0), high };
    });
    if (data.living) {
      const { living: points } = data;
      this.curves.unshift({ name: "living", colour: "c9", points, low: 0, high: extent(points)[1] });
    }
    const shown = Math.min(this.curves.length, MOST_READINGS);
    const below = this.rows.length * LANE.row + 2 * LANE.padding;
    const height = Math.max(below + LANE.curves, LANE.label - 8 + shown * LANE.reading);
    this.rowsTop = height - below + LANE.padding + 3;
    this.plot = new Plot(height, (plot) => this.paint(plot));
    steer(this.plot, {
      describe: (pointer) => this.describe(pointer),
      select: (pointer) => revealEvent(this.spanAt(pointer)?.event),
    });
  }

  node() {
    const [name, { about, member, team }] = [nameOf(this.data.name), this.data];
    const title = element("b", "clip", team && swatch(team), name, " ", element("span", "about", about));
    title.title = title.textContent;
    const readings = this.curves.slice(0, MOST_READINGS).map((curve) => this.reading(curve));
    const label = element("div", "label", title, ...readings);
    return element("div", member ? "lane member" : "lane", label, this.plot.canvas);
  }

  /** A curve's name, with its value under the pointer. */
  reading({ name, colour, points }) {
    const value = element("span", "num");
    view.watchers.push(() => {
      const now = valueAt(points, view.cursor ?? view.pinned ?? view.to);
      value.textContent = now == null ? "–" : brief(now);
    });
    return element("div", "reading", element("span", "muted clip", swatch(colour), name), value);
  }

  paint(plot) {
    plot.grid();
    const floor = this.rowsTop - 4;
    for (const [index, curve] of [...this.curves.slice(0, MOST_READINGS).entries()].reverse()) {
      const { low, high } = byId("one-scale").checked ? curve.shared : curve;
      const y = (value) => floor - ((value - low) / (high - low || 1)) * (floor - LANE.padding);
      plot.curve(curve.points, y, curve.colour, index === 0 ? { floor } : { weight: 1 });
    }
    this.rows.forEach(({ spans, paint }, row) => {
      spans.forEach((span, index) => {
        if (span.end < view.from || span.start > view.to) return;
        paint(plot, span, this.rowsTop + row * LANE.row, spans[index + 1]);
      });
    });
    this.paintCutOff(plot);
    for (const death of this.data.deaths) paintDeath(plot, death);
    plot.cursors();
  }

  paintCutOff(plot) {
    if (run.cut == null || run.cut > view.to || !this.rows.length) return;
    const area = place(plot, run.cut, fullSpan);
    plot.box(area[0], this.rowsTop, area[1], plot.height - this.rowsTop - 3, "warn", 0.08, 3);
    paintLabel(plot, "casts and effects left out", area, this.rowsTop, "warn");
  }

  spanAt(pointer) {
    const { x, y } = this.plot.locate(pointer);
    const covers = (start, end, slack) => x >= this.plot.x(start) - slack && x <= this.plot.x(end) + slack;
    const spans = this.rows[Math.floor((y - this.rowsTop) / LANE.row)]?.spans ?? [];
    const within = (slack) => spans.findLast(({ start, end }) => covers(start, end, slack));
    return within(0) ?? within(5) ?? this.data.deaths.find(({ start }) => covers(start, start, 8));
  }

  describe(pointer) {
    const [span, time] = [this.spanAt(pointer), view.cursor];
    if (span) return describeSpan(span, time, this.data.casts.includes(span) ? "on" : "by");
    const values = this.curves.map((curve) => [curve, valueAt(curve.points, time)]);
    const lines = values.filter(([, value]) => value != null);
    return [
      [element("b", "", nameOf(this.data.name)), muted(` at ${clock(time, 2)}`)],
      ...lines.map(([{ name, colour }, value]) => [swatch(colour), `${name} ${brief(value)}`]),
    ];
  }
}

/** `link` is the word before its second party. */
function describeSpan(span, time, link) {
  const name = nameOf(span.name);
  const stacks = span.stacks[pointsUpTo(span.stacks, time) - 1]?.[1];
  const length = `${clock(span.start)} to ${clock(span.end)} (${clock(span.end - span.start)})`;
  return [
    [swatch(originColour(name)), element("b", "", name), stacks > 1 ? ` ×${stacks}` : ""],
    span.end > span.start ? length : clock(span.start),
    span.other != null && `${link} ${nameOf(span.other)}`,
    span.pulses.length > 0 && counted(span.pulses.length, "pulse"),
    span.ending && muted(span.ending.replaceAll("_", " ")),
  ].filter(Boolean);
}
