// Uses a report as a reader would, and leaves the verdict on the root element.

const suite = document.currentScript.dataset.suite;
const failures = [];
addEventListener("error", (event) => failures.push(event.message));
addEventListener("securitypolicyviolation", (event) => failures.push(`asked for ${event.blockedURI}`));

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const range = () => one("#range").textContent;
const sentences = (scope) => texts(`${scope} > .event > :last-child`);

function expect(what, found, wanted) {
  const [a, b] = [found, wanted].map((value) => JSON.stringify(value));
  if (a !== b) failures.push(`${what}: ${a}, not ${b}`);
}

function enter(selector, value) {
  one(selector)[typeof value === "boolean" ? "checked" : "value"] = value;
  for (const type of ["input", "change"]) one(selector).dispatchEvent(new Event(type, { bubbles: true }));
}

/** An event at a share of the way across a canvas's time, a little above its bottom edge. */
function point(canvas, type, share, options) {
  const { left, width, bottom } = canvas.getBoundingClientRect();
  const Kind = type === "wheel" ? WheelEvent : PointerEvent;
  canvas.dispatchEvent(new Kind(type, { clientX: left + 8 + share * (width - 16), clientY: bottom - 12, ...options }));
}

function zoomAndPan(lane) {
  const picture = lane.toDataURL();
  one("#zoom-in").click();
  expect("zoomed", range(), "5s – 15s");
  expect("redrawn", lane.toDataURL() !== picture, true);
  point(lane, "pointerdown", 0.8);
  point(lane, "pointermove", 0.5);
  point(lane, "pointerup", 0.5);
  expect("dragged", range(), "8s – 18s");
  one("#timeline").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
  expect("moved by a key", range(), "6s – 16s");
  one("#zoom-fit").click();
  point(lane, "wheel", 0, { deltaY: -30 });
  expect("a plain wheel", range(), "0s – 20s");
  point(lane, "wheel", 0, { deltaY: -30, ctrlKey: true });
  expect("a wheel with Ctrl", range(), "0s – 14.82s");
  one("#zoom-fit").click();
}

function filterAndTrace() {
  enter("#kind", "damaged");
  expect("hits", sentences("#events").length, 5);
  enter("#entity", "orc");
  enter("#search", "POISON takes");
  expect("poison hits", sentences("#events").length, 2);
  enter("#in-view", true);
  point(one(".ruler canvas"), "dblclick", 0.35);
  expect("poison hits in view", sentences("#events").length, 1);
  one("#zoom-fit").click();
  enter("#search", "no such thing");
  expect("nothing", texts("#events > *"), ["No event matches."]);
  enter("#search", "");
  enter("#kind", "died");
  one("#events > .event").click();
  expect("a death's causes", texts(".chain .kind").slice(0, 2), ["pulse", "damaged"]);
  one(".chain .event").click();
  expect("a cause, followed", [one("#kind").value, ...texts('[aria-expanded="true"] .kind')], ["", "pulse"]);
}

const suites = {
  duel() {
    const lane = all(".lane canvas")[3];
    expect("lanes", texts(".label b"), [
      "mira mage",
      "orc mage",
      `</${"script"}><img src=x onerror="document.title='broken'"> mage`,
      `<!${"--"}<${"script"}>'\\&amp; mage`,
    ]);
    expect("injected", [document.images.length, document.title], [0, "main.toml · massforge"]);
    expect("damage", texts("#damage tbody .name"), ["bolt · mira", "poison · mira", "(direct)"]);
    expect("checks", texts("#checks code"), ["mira.health < 1", "alive(orc)"]);
    zoomAndPan(lane);
    point(lane, "pointerdown", 0.2);
    expect("tip", texts("#tip > *").slice(0, 2), ["poison ×2", "1s to 5s (4s)"]);
    expect("reading", texts(".lane:nth-child(4) .reading .num")[0], "10");
    point(lane, "pointerup", 0.2);
    point(lane, "click", 0.2);
    expect("a bar, clicked", texts('[aria-expanded="true"] .kind'), ["applied"]);
    filterAndTrace();
  },

  skirmish() {
    expect("refusals", texts("#refusals tbody td"), ["poison · b", "stack_limit", "3", "2"]);
    one("#in-all").click();
    expect("all refusals", texts("#refusals code"), ["stack_limit", "not_granted"]);
    const [red, green, blue] = getComputedStyle(all("#teams .team b")[1]).color.match(/\d+/g).map(Number);
    expect("red is red", red > 2 * green && red > 2 * blue, true);
    expect("shared axes", [one("#relative").checked, one("#one-scale").checked], [false, true]);
    const written = [];
    CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text);
    all("#attributes button").at(-1).click();
    expect("a count's ticks", written.filter((text) => !text.endsWith("s")), ["0", "5", "10", "15"]);
  },

  colours() {
    const colour = (row) => row.querySelector(".swatch").style.getPropertyValue("--tint");
    const lanes = Map.groupBy(all("#uptime tbody .name"), (row) => row.textContent.at(-1));
    expect("colours in each lane", [...lanes.values()].map((rows) => new Set(rows.map(colour)).size), [3, 9, 9]);
  },

  any() {
    for (const button of all("button:not([hidden])")) button.click();
    for (const canvas of all("canvas")) {
      for (const type of ["pointerdown", "pointerup", "click", "dblclick"]) point(canvas, type, 0.5);
    }
    expect("tiles", all(".tile").length, 6);
    expect("broken numbers", document.body.innerText.match(/NaN|undefined|null|Infinity/), null);
  },
};

addEventListener("load", () => {
  try {
    suites[suite]();
    expect("overflow", document.documentElement.scrollWidth <= innerWidth, true);
  } catch (error) {
    failures.push(error.stack);
  }
  document.documentElement.dataset.verdict = failures.join("\n") || "ok";
});
