// The form of a simulation.

import type { Study } from "massforge";
import type { Desk } from "./desk.js";
import { find } from "./dom.js";
import { engine } from "./engine.js";
import { projectOf } from "./work.js";

const ROWS = [1, 2, 3];

/** What goes beside a key, and a first suggestion from its present value. */
const VALUES: Record<string, { label: string; suggest(value: number): string }> = {
  vary: { label: "Values", suggest: (it) => [it * 0.75, it, it * 1.25].map(tidy).join(", ") },
  solve: {
    label: "Range",
    suggest: (it) =>
      [it / 2, it * 2]
        .sort((a, b) => a - b)
        .map(tidy)
        .join(".."),
  },
  weights: { label: "Step", suggest: (it) => `+${Math.abs(Number((it / 10).toPrecision(1)))}` },
};

/** Whole numbers stay whole, since a count takes no other. */
function tidy(value: number): number {
  return Math.abs(value) >= 2 ? Math.round(value) : Number(value.toPrecision(2));
}

export class StudyForm {
  readonly #form: HTMLFormElement;
  #tunables = new Map<string, number>();
  #listing: AbortController | undefined;

  constructor(form: HTMLFormElement, desk: Desk) {
    this.#form = form;
    desk.on("project", () => this.#layOut());
    desk.on("rules", () => {
      this.#listing?.abort();
      this.#listing = undefined;
    });
    form.addEventListener("focusin", () => this.#listKeys(desk));
    // It captures, so that what it fills in is stored with the edit.
    form.addEventListener("input", ({ target }) => this.#respond(target), true);
  }

  /** Fields that do not go with the question are disabled, so the form leaves them out. */
  read(): Study {
    const data = new FormData(this.#form);
    const text = (name: string) => String(data.get(name) ?? "").trim();
    const count = (name: string) => (text(name) ? Number(text(name)) : undefined);
    const rows = ROWS.filter((row) => text(`key${row}`));
    const pairs = rows.map((row) => `${text(`key${row}`)}=${text(`values${row}`)}`);
    const questions: Record<string, Study> = {
      vary: { vary: pairs },
      solve: { solve: pairs[0], for: `${text("figure")}=${text("target") || "50%"}` },
      weights: { weights: pairs, for: text("figure") },
      roundRobin: { roundRobin: text("entrants").split(/\s*,\s*/), teamSize: count("teamSize") },
    };
    const measure = text("measure") ? [text("measure")] : [];
    return { runs: count("runs"), measure, ...questions[text("question")] };
  }

  #field(name: string): HTMLInputElement {
    return find(`[name=${name}]`, this.#form);
  }

  #respond(changed: EventTarget | null) {
    const isQuestion = changed === this.#field("question");
    if (isQuestion) this.#layOut();
    for (const row of ROWS) {
      const key = this.#field(`key${row}`);
      const value = this.#tunables.get(key.value);
      const suggestion = value && VALUES[this.#field("question").value]?.suggest(value);
      if (suggestion && (isQuestion || changed === key))
        this.#field(`values${row}`).value = suggestion;
    }
  }

  #layOut() {
    const question = this.#field("question").value;
    for (const part of this.#form.querySelectorAll<HTMLElement>("[data-for]")) {
      part.hidden = !part.dataset.for?.split(" ").includes(question);
      for (const input of part.querySelectorAll("input")) input.disabled = !!part.hidden;
    }
    for (const label of this.#form.querySelectorAll(".values")) {
      label.textContent = VALUES[question]?.label ?? "";
    }
  }

  async #listKeys(desk: Desk) {
    if (this.#listing) return;
    this.#listing = new AbortController();
    const { signal } = this.#listing;
    const { tunables } = await engine;
    // Rules that do not load have nothing to offer, and their mistakes are listed already.
    const found = await tunables(projectOf(desk.work), { signal }).catch(() => []);
    if (signal.aborted) return;
    this.#tunables = new Map(found.map(({ key, value }) => [key, value]));
    find("#tunables").replaceChildren(...found.map((it) => new Option(`now ${it.value}`, it.key)));
  }
}
