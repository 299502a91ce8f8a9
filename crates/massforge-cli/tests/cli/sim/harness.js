// Looks at a simulation's page as a reader would, and leaves the verdict on the root element.

const suite = document.currentScript.dataset.suite;
const failures = [];
addEventListener("securitypolicyviolation", (event) => failures.push(`asked for ${event.blockedURI}`));

const all = (selector, scope = document) => [...scope.querySelectorAll(selector)];
const texts = (selector, scope) => all(selector, scope).map((node) => node.textContent);
const cards = (title) => all(".card").filter((card) => texts("h2", card)[0] === title);
const box = (selector) => all(selector)[0].getBoundingClientRect();

function expect(what, found, wanted) {
  const [a, b] = [found, wanted].map((value) => JSON.stringify(value));
  if (a !== b) failures.push(`${what}: ${a}, not ${b}`);
}

function isRed(node) {
  const [red, green, blue] = getComputedStyle(node).color.match(/\d+/g).map(Number);
  return red > 1.8 * green && red > 1.8 * blue;
}

const suites = {
  sides() {
    expect("teams", texts(".side h2"), ["<img/src=x>", "red"]);
    expect("red", all(".side h2").map(isRed), [false, true]);
    expect("stats", texts(".side:last-child :is(h3, dt, dd)"), ["a (gunner)", "health", "100", "luck", "0.4"]);
    expect("settings", texts(".condition"), ["With attributes.luck.default=0.4"]);
    const ticks = (title) => cards(title).map((card) => texts(".axis span", card));
    expect("whole ticks", ticks("survivors")[0], ["0", "1"]);
    expect("shared axes", ticks("time to kill")[0], ticks("time to kill")[1]);
    const colours = all(".bar", cards("Effects")[0]).map((bar) => getComputedStyle(bar, "::before").backgroundColor);
    expect("effects' colours", new Set(colours).size, 2);
  },

  heat() {
    const colours = all(".hot").map((cell) => getComputedStyle(cell).backgroundColor);
    expect("colours", new Set(colours).size, 2);
  },

  curve() {
    const [plot, solution] = [box(".curve .plot"), box(".curve .mean")];
    expect("the solution's place", Math.abs((solution.left - plot.left) / plot.width - 0.5) < 0.25, true);
    expect("the line's height", box(".curve polyline").height > 100, true);
  },

  whiskers() {
    expect("drawn", Math.max(...all(".whisker .interval").map((it) => it.clientWidth)) > 10, true);
  },

  moved() {
    expect("moved", texts(".name", cards("Compared with old.json")[0]).includes("time to kill of <img/src=x>"), true);
  },
};

addEventListener("load", () => {
  try {
    suites[suite]();
    expect("injected", document.images.length, 0);
    expect("broken numbers", document.body.innerHTML.match(/NaN|\binf\b/), null);
    expect("overflow", document.documentElement.scrollWidth <= innerWidth, true);
  } catch (error) {
    failures.push(error.stack);
  }
  document.documentElement.dataset.verdict = failures.join("\n") || "ok";
});
