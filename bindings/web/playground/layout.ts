// Which pane is on show, and how wide. On a narrow screen the editor is a pane too.

import { find, onClick } from "./dom.js";

export type PaneName = "run" | "sim";

export class Layout {
  /** Starts the job of a pane. */
  onGo: (pane: PaneName) => void = () => {};
  readonly #narrow = matchMedia("(width < 860px)");
  #pane: PaneName = "run";
  #isEditing = true;

  constructor() {
    onClick("#show-rules", () => this.show("rules"));
    onClick("#show-run", () => this.show("run"));
    onClick("#show-sim", () => this.show("sim"));
    this.#narrow.onchange = () => this.#draw();
    this.#draw();
    makeDraggable(find("#divider"));
  }

  show(name: PaneName | "rules") {
    this.#isEditing = name === "rules";
    if (name !== "rules") this.#pane = name;
    this.#draw();
  }

  go() {
    this.show(this.#pane);
    this.onGo(this.#pane);
  }

  #draw() {
    document.body.dataset.pane = this.#pane;
    document.body.toggleAttribute("data-editing", this.#isEditing);
    const current = this.#isEditing && this.#narrow.matches ? "rules" : this.#pane;
    for (const name of ["rules", "run", "sim"]) {
      find(`#show-${name}`).ariaCurrent = String(name === current);
    }
  }
}

function makeDraggable(divider: HTMLElement) {
  const moveTo = (percent: number) => {
    const split = Math.round(Math.min(80, Math.max(20, percent)) * 10) / 10;
    divider.ariaValueNow = String(split);
    document.body.style.setProperty("--split", `${split}%`);
  };
  divider.onpointerdown = (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  };
  divider.onpointermove = ({ pointerId, clientX }) => {
    if (divider.hasPointerCapture(pointerId)) moveTo((100 * clientX) / innerWidth);
  };
  divider.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -5, ArrowRight: 5 }[key];
    if (step) moveTo(Number(divider.ariaValueNow) + step);
  };
}
