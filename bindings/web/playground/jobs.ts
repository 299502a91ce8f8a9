// The right of the page: a run, and a simulation.

import type { Progress, Project } from "massforge";
import type { Desk } from "./desk.js";
import { counted, find, onClick } from "./dom.js";
import { engine } from "./engine.js";
import type { Layout } from "./layout.js";
import { Pane } from "./pane.js";
import type { Source } from "./source.js";
import { StudyForm } from "./study.js";
import { isExample, projectOf } from "./work.js";

export class Jobs {
  readonly #desk: Desk;
  readonly #source: Source;
  readonly #layout: Layout;
  readonly #run = new Pane("#run");
  readonly #sim = new Pane("#sim");

  constructor(desk: Desk, source: Source, layout: Layout) {
    this.#desk = desk;
    this.#source = source;
    this.#layout = layout;
    for (const pane of [this.#run, this.#sim]) {
      keepFields(pane.form, desk);
      desk.on("project", () => pane.clear());
      desk.on("rules", () => pane.markStale());
    }
    const study = new StudyForm(this.#sim.form, desk);
    // The user's own work waits to be asked, since it may be what brought the last page down.
    desk.on("project", () => queueMicrotask(() => isExample(desk.work) && this.#play()));
    this.#run.form.onsubmit = (event) => {
      event.preventDefault();
      this.#play();
    };
    this.#sim.form.onsubmit = (event) => {
      event.preventDefault();
      this.#simulate(study);
    };
    onClick("#reroll", () => {
      const seed = find<HTMLInputElement>("[name=seed]");
      seed.value = String(Math.floor(Math.random() * 1e6));
      seed.dispatchEvent(new Event("input", { bubbles: true }));
      this.#play();
    });
    onClick("#replay", () => this.replay(source.name));
    onClick("#replay-under", () => this.replay(source.name, projectOf(desk.work)));
    layout.onGo = (pane) => (pane === "run" ? this.#run : this.#sim).form.requestSubmit();
  }

  /** `under` has rules to take the place of the recorded ones. */
  replay(name: string, under?: Project) {
    const recording = this.#desk.work.files.get(name) ?? new Uint8Array();
    this.#layout.show("run");
    this.#run.start({
      describe: () => `Replaying ${name}`,
      async work({ signal }) {
        const { replay } = await engine;
        const { passed, verdict, remarks, report, log } = await replay(recording, {
          signal,
          under,
          title: name,
        });
        return {
          headline: [verdict, ...(under ? [] : remarks)].join("; "),
          isGood: passed,
          report,
          log,
          downloads: { Report: { name: `${name}.html`, contents: report } },
        };
      },
    });
  }

  #play() {
    const { work } = this.#desk;
    const seed = find<HTMLInputElement>("[name=seed]").value;
    const mark: Source["showPlayed"] = (problems) => {
      if (!this.#run.isStale) this.#source.showPlayed(problems);
    };
    this.#run.start({
      describe: (progress) => (progress ? `Playing: ${progress.step}` : "Starting"),
      async work(options) {
        const { run, MassforgeError } = await engine;
        const played = await run(projectOf(work), {
          ...options,
          seed: seed ? BigInt(seed) : undefined,
        }).catch((failure) => {
          if (failure instanceof MassforgeError) mark(failure.diagnostics);
          throw failure;
        });
        mark(played.diagnostics);
        const checks = counted(played.checks, "check");
        return {
          headline: played.passed
            ? `Played, and ${checks} held`
            : `${played.failed} of ${checks} failed`,
          isGood: played.passed,
          report: played.report,
          log: played.log,
          downloads: { Report: { name: `${work.title}.html`, contents: played.report } },
        };
      },
    });
  }

  #simulate(form: StudyForm) {
    const [{ work }, study] = [this.#desk, form.read()];
    this.#sim.start({
      describe: (progress) =>
        progress
          ? `${progress.done.toLocaleString("en")} of ${counted(progress.total, "run")}`
          : "Starting",
      async work(options) {
        const { simulate } = await engine;
        const began = performance.now();
        let runs = 0;
        const onProgress = (progress: Progress) => {
          runs = progress.done;
          options.onProgress?.(progress);
        };
        const { report, csv, json } = await simulate(projectOf(work), study, {
          ...options,
          onProgress,
        });
        const seconds = (performance.now() - began) / 1000;
        return {
          headline: `${counted(runs, "run")} in ${seconds.toFixed(1)} s`,
          isGood: true,
          report,
          downloads: {
            Report: { name: `${work.title} simulation.html`, contents: report },
            CSV: { name: `${work.title} simulation.csv`, contents: csv },
            JSON: { name: `${work.title} simulation.json`, contents: json },
          },
        };
      },
    });
  }
}

/** What is typed in a form belongs to the project. */
function keepFields(form: HTMLFormElement, desk: Desk) {
  const fields = [...form.querySelectorAll<HTMLInputElement>("[name]")];
  desk.on("project", () => {
    form.reset();
    for (const field of fields) field.value = desk.work.fields[field.name] ?? field.value;
  });
  form.addEventListener("input", () => {
    for (const { name, value } of fields) desk.work.fields[name] = value;
    desk.edited();
  });
}
