// Elements, numbers and times as text. A name only ever enters the page as a text node.

const run = JSON.parse(document.getElementById("run").textContent);

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null));
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", () => onClick(node));
  return node;
}

function tinted(node, colour) {
  node.style.setProperty("--tint", `var(--${colour})`);
  return node;
}

const swatch = (colour) => tinted(element("span", "swatch"), colour);
const muted = (...children) => element("span", "muted", ...children);
const seriesColour = (index) => `c${index % 10}`;
const nameOf = (index) => (index == null ? null : run.names[index]);

// An ability or effect has one colour all over the page, shared with its namesake.
const originColours = new Map();
/** For each name, the groups of names that it is seen with. Each group counts its members' colours. */
const neighbours = new Map();
/** The colours that each could be taken for at a glance. */
const LOOKALIKES = [[6, 3, 9], [8, 5], [7, 6], [0], [8], [1], [0, 2], [2], [1, 4], [0]];
const coloursInUse = Array(10).fill(0);

/** Asks for these names to differ in colour. The smaller the group, the more that counts. */
function keepApart(names) {
  const members = new Set(names);
  const group = { weight: 1 / members.size, counts: coloursInUse.map(() => 0) };
  for (const name of members) neighbours.get(name)?.push(group) ?? neighbours.set(name, [group]);
}

function originColour(name) {
  if (name == null) return "muted";
  if (!originColours.has(name)) {
    const groups = neighbours.get(name) ?? [];
    const clash = (colour) => groups.reduce((sum, { weight, counts }) => sum + weight * counts[colour], 0);
    const likeness = (colour) => 0.2 * LOOKALIKES[colour].reduce((sum, other) => sum + clash(other), 0);
    const costs = coloursInUse.map((uses, colour) => clash(colour) + likeness(colour) + uses * 1e-6);
    const colour = costs.indexOf(Math.min(...costs));
    for (const counts of [coloursInUse, ...groups.map((group) => group.counts)]) counts[colour] += 1;
    originColours.set(name, seriesColour(colour));
  }
  return originColours.get(name);
}

const digits = (options) => new Intl.NumberFormat("en", options).format;
const exact = digits({ maximumFractionDigits: 6 });
const percent = digits({ style: "percent", maximumFractionDigits: 1 });
const whole = digits({ maximumFractionDigits: 0 });
const small = digits({ maximumSignificantDigits: 3 });
const compact = digits({ notation: "compact", maximumSignificantDigits: 4 });
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function brief(value) {
  const size = Math.abs(value);
  return size >= 1e6 ? compact(value) : size >= 100 ? whole(value) : small(value);
}

/** Seconds as `12.5s`, `3:20`, `1:05:00` or `2d 4:00:00`. */
function clock(seconds, decimals = 3) {
  const rounded = Number(seconds.toFixed(decimals));
  const [second, minute] = [Number((rounded % 60).toFixed(decimals)), Math.floor(rounded / 60) % 60];
  const [hour, day] = [Math.floor(rounded / 3600) % 24, Math.floor(rounded / 86400)];
  const padded = (part) => (part < 10 ? `0${part}` : part);
  if (rounded < 60) return `${second}s`;
  if (rounded < 3600) return `${minute}:${padded(second)}`;
  if (rounded % 86400 === 0) return `${day}d`;
  return `${day ? `${day}d ` : ""}${hour}:${padded(minute)}:${padded(second)}`;
}

/** Shows lines beside the pointer, or hides them if there are none. */
function showTip(pointer, lines) {
  const tip = byId("tip");
  tip.hidden = !lines?.length;
  if (tip.hidden) return;
  tip.replaceChildren(...lines.map((line) => element("div", "", ...[line].flat())));
  const place = (at, size, room) => `${Math.max(4, at + size + 24 > room ? at - size - 14 : at + 14)}px`;
  tip.style.left = place(pointer.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = place(pointer.clientY, tip.offsetHeight, innerHeight);
}
