// The log: its filters, and for the selected event, what led to it and what it led to.

const PAGE = 150;
const MOST_CONSEQUENCES = 40;
/** The cause of an event whose cause was left out. */
const UNRECORDED = -1;

const KIND_COLOURS = {
  damaged: "bad", died: "bad", healed: "good", revived: "good", applied: "c3", reapplied: "c3",
  activated: "accent", executed: "accent", cancelled: "warn", refused: "warn", warning: "warn",
};

const events = run.log.map((row, index) => {
  const [kind, entity, other, sentence] = row.slice(1, 5).map(nameOf);
  const text = [kind, entity, sentence].join(" ").toLowerCase();
  return { index, time: row[0], kind, entity, other, sentence, text, cause: row[5] };
});
const consequences = Map.groupBy(events, (event) => event.cause);
const log = { matches: events, first: 0, last: 0, selected: null };

function matchingEvents() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [kind, entity, inView] = [byId("kind").value, byId("entity").value, byId("in-view").checked];
  return events.filter(
    (event) =>
      (!kind || event.kind === kind) &&
      (!entity || event.entity === entity || event.other === entity) &&
      (!inView || (event.time >= view.from && event.time <= view.to)) &&
      words.every((word) => event.text.includes(word)),
  );
}

function eventParts({ time, kind, entity, sentence }) {
  return [
    element("span", "num muted", clock(time)),
    tinted(element("span", "kind", kind.replace("_", " ")), KIND_COLOURS[kind] ?? "muted"),
    element("span", "", element("b", "", entity), ` ${sentence}`),
  ];
}

function chainOf(event) {
  const causes = [];
  for (let link = events[event.cause]; link; link = events[link.cause]) causes.unshift(link);
  const effects = consequences.get(event.index) ?? [];
  const row = (link) => button("event", () => revealEvent(link.index), ...eventParts(link));
  const note = (text) => element("p", "", text);
  const hidden = effects.length - MOST_CONSEQUENCES;
  const parts = [
    event.cause == null ? note("No event caused it: a step, a rotation or the clock did.") : element("h3", "", "Caused by"),
    (causes[0] ?? event).cause === UNRECORDED && note("An event that the log leaves out."),
    ...causes.map(row),
    effects.length > 0 && element("h3", "", "Led to"),
    ...effects.slice(0, MOST_CONSEQUENCES).map(row),
    hidden > 0 && note(`And ${whole(hidden)} more.`),
  ];
  return element("div", "chain", ...parts.filter(Boolean));
}

function selectEvent(event) {
  log.selected = event;
  view.pin(event?.time ?? null);
  drawLog();
}

function eventRows(event) {
  const open = event === log.selected;
  const row = button("event", () => selectEvent(open ? null : event), ...eventParts(event));
  row.ariaExpanded = open;
  return open ? [row, chainOf(event)] : [row];
}

function drawLog() {
  const { matches, first, last } = log;
  const list = byId("events");
  const more = (count, where, changes) => {
    const extend = () => Object.assign(log, changes) && drawLog();
    return count > 0 ? [button("more", extend, `${whole(count)} ${where}`)] : [];
  };
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(
    ...more(first, "earlier", { first: Math.max(0, first - PAGE) }),
    ...matches.slice(first, last).flatMap(eventRows),
    ...more(matches.length - last, "later", { last: last + PAGE }),
    ...(matches.length ? [] : [element("p", "empty", "No event matches.")]),
  );
  if (hadFocus) selectedRow()?.focus({ preventScroll: true });
  byId("matches").textContent = `${whole(matches.length)} of ${counted(events.length, "event")}`;
}

const selectedRow = () => byId("events").querySelector('[aria-expanded="true"]');

function filterLog() {
  Object.assign(log, { matches: matchingEvents(), first: 0, last: PAGE });
  drawLog();
  byId("events").scrollTop = 0;
}

/** Brings an event into the log, clearing the filters if they hide it. */
function revealEvent(index) {
  const event = events[index];
  if (!event) return;
  if (!log.matches.includes(event)) {
    byId("filters").reset();
    log.matches = events;
  }
  const position = log.matches.indexOf(event);
  Object.assign(log, { first: Math.max(0, position - 10), last: position + PAGE });
  selectEvent(event);
  byId("events").scrollTop = (selectedRow()?.offsetTop ?? 0) - 90;
  byId("log").scrollIntoView({ block: "nearest" });
}

function buildLog() {
  const options = (names) => [...new Set(names)].filter(Boolean).map((name) => new Option(name, name));
  byId("kind").append(...options(events.map((event) => event.kind).sort()));
  byId("entity").append(...options(run.lanes.filter((lane) => !lane.living).map((lane) => nameOf(lane.name))));
  byId("filters").addEventListener("input", filterLog);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  view.watchers.push((changes) => "from" in changes && byId("in-view").checked && filterLog());
  filterLog();
}
