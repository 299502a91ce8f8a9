// The figures: the headline, damage and healing by ability, effect uptime, refusals and the checks.

function bar(share, colour) {
  const node = tinted(element("div", "bar"), colour);
  node.style.setProperty("--share", share);
  return node;
}

/** `columns` are `[heading, class, cell of a row]`. */
function table(rows, columns, whenEmpty) {
  if (!rows.length) return element("p", "empty", whenEmpty);
  const head = element("tr", "", ...columns.map(([heading, style]) => element("th", style, heading)));
  const line = (row) => element("tr", "", ...columns.map(([, style, cell]) => element("td", style, cell(row))));
  return element("table", "", element("thead", "", head), element("tbody", "", ...rows.map(line)));
}

function named(name, colour, aside) {
  const node = element("div", "clip", swatch(colour), name, aside && muted(` · ${aside}`));
  node.title = node.textContent;
  return node;
}

function precisely(value) {
  const node = element("span", "", brief(value));
  node.title = exact(value);
  return node;
}

const total = (rows, field) => rows.reduce((sum, row) => sum + row[field], 0);

/** Fills a card's table, and fills it again for whoever is picked in its menu. */
function listing(card, rows, whose, render) {
  const [menu, body] = ["select", ".listing"].map((part) => byId(card).querySelector(part));
  const names = [...new Set(rows.map((row) => row[whose]))].filter((name) => name != null);
  menu.replaceChildren(menu.options[0], ...names.map((name) => new Option(nameOf(name), name)));
  menu.hidden = names.length < 2;
  menu.onchange = () => {
    body.replaceChildren(render(rows.filter((row) => !menu.value || row[whose] === Number(menu.value))));
  };
  menu.onchange();
}

/** Adds up the rows of each ability, whoever used it, largest first. */
function byOrigin(rows) {
  const merged = [...Map.groupBy(rows, (row) => row.origin)].map(([origin, parts]) => {
    const users = new Set(parts.map((part) => nameOf(part.party)));
    const sums = ["amount", "hits", "absorbed", "excess"].map((field) => [field, total(parts, field)]);
    return { name: nameOf(origin), by: users.size === 1 ? [...users][0] : null, ...Object.fromEntries(sums) };
  });
  return merged.sort((a, b) => b.amount - a.amount);
}

function meter(parts, extraColumns, whenEmpty) {
  const rows = byOrigin(parts);
  rows.slice(1).forEach((row, above) => keepApart([rows[above].name, row.name]));
  const sum = total(rows, "amount") || 1;
  const columns = [
    ["Ability or effect", "name", (row) => named(row.name ?? "(direct)", originColour(row.name), row.by)],
    ["", "share", (row) => bar(row.amount / (rows[0].amount || 1), originColour(row.name))],
    ["Total", "num", (row) => precisely(row.amount)],
    ["Share", "num", (row) => percent(row.amount / sum)],
    ["Hits", "num muted wide-only", (row) => precisely(row.hits)],
    ...extraColumns.map(([heading, field]) => [heading, "num muted wide-only", (row) => precisely(row[field])]),
  ];
  return table(rows, columns, whenEmpty);
}

function uptimeTable(rows) {
  const colour = (row) => originColour(nameOf(row.effect));
  const columns = [
    ["Effect, and on whom", "name", (row) => named(nameOf(row.effect), colour(row), nameOf(row.on))],
    ["", "share", (row) => bar(row.share, colour(row))],
    ["Uptime", "num", (row) => `${row.estimated ? "≈ " : ""}${percent(row.share)}`],
    ["Mean stacks", "num muted wide-only", (row) => small(row.stacks)],
  ];
  return table(rows, columns, "No effect lasted any time.");
}

/** One row for each thing that was tried, on or by whom, and why it was refused. */
function refusalTable(parts) {
  const rows = [...Map.groupBy(parts, (part) => `${part.origin} ${part.party}`).values()].flatMap((alike) => {
    const reasons = new Set(alike.flatMap((part) => Object.keys(part.refused)));
    const count = (reason) => alike.reduce((sum, part) => sum + (part.refused[reason] ?? 0), 0);
    return [...reasons].map((reason) => ({ ...alike[0], reason, count: count(reason), accepted: total(alike, "accepted") }));
  });
  const name = ({ origin, party }) => named(nameOf(origin) ?? "(direct)", originColour(nameOf(origin)), nameOf(party));
  const columns = [
    ["Ability or effect, and whose", "name", name],
    ["Why", "", (row) => element("code", "", row.reason)],
    ["Refused", "num", (row) => precisely(row.count)],
    ["Accepted", "num muted", (row) => (row.accepted ? precisely(row.accepted) : "–")],
  ];
  return table(rows.sort((a, b) => b.count - a.count), columns, "Nothing was refused.");
}

function checksTable() {
  const result = ({ ok, value, expected }) => [value, ok ? null : muted(`, not ${expected}`)];
  const columns = [
    ["", "", ({ ok }) => element("b", ok ? "good" : "bad", ok ? "✓" : "✗")],
    ["Check", "", ({ text }) => element("code", "", nameOf(text))],
    ["Value", "num", (check) => element("span", check.ok ? "" : "bad", ...result(check))],
    ["At", "num muted", ({ time }) => clock(time)],
  ];
  return table(run.checks.toSorted((a, b) => a.ok - b.ok), columns, "The scenario has no checks.");
}

function showFigures(fights) {
  byId("in-fights").ariaPressed = fights;
  byId("in-all").ariaPressed = !fights;
  const [damage, healing, refusals] = [run.damage, run.healing, run.refusals].map((rows) => rows.filter((row) => row.fights || !fights));
  const wasted = [["Absorbed", "absorbed"], ["Overkill", "excess"]];
  listing("damage", damage, "party", (rows) => meter(rows, wasted, "Nothing was damaged."));
  listing("healing", healing, "party", (rows) => meter(rows, [["Overheal", "excess"]], "Nothing was healed."));
  listing("refusals", refusals, "party", refusalTable);
  listing("uptime", run.uptime.filter((row) => row.fights === fights), "on", uptimeTable);
}

function buildTables() {
  const tiles = [
    [clock(run.duration, 1), "game time"],
    [brief(run.spawned), run.spawned === 1 ? "entity" : "entities"],
    [brief(total(run.damage, "amount")), "damage"],
    [brief(total(run.healing, "amount")), "healing"],
    [brief(run.deaths), run.deaths === 1 ? "death" : "deaths"],
    [brief(run.events), "events"],
  ];
  byId("tiles").append(...tiles.map(([value, name]) => element("div", "tile", element("b", "", value), name)));
  byId("scope").hidden = !run.fight;
  byId("in-fights").onclick = () => showFigures(true);
  byId("in-all").onclick = () => showFigures(false);
  showFigures(Boolean(run.fight));
  byId("checks").querySelector(".listing").append(checksTable());
}
