// Where a job shows its progress, and then its result or its failure.

import type { JobOptions, Progress } from "massforge";
import { button, download, element, find, messageOf } from "./dom.js";

/** After this, a job whose end is not in sight says so. */
const PATIENCE_SECONDS = 8;
/** A browser lays out more text than this too slowly. */
const LONGEST_TEXT = 300_000;

export interface Result {
  headline: string;
  isGood: boolean;
  report: string;
  log?: string;
  /** By the label of their button. */
  downloads: Record<string, { name: string; contents: string }>;
}

export interface Job {
  work(options: JobOptions): Promise<Result>;
  describe(progress: Progress | undefined): string;
}

export class Pane {
  readonly form: HTMLFormElement;
  readonly #root: HTMLElement;
  #job: AbortController | undefined;
  #reportUrl = "";
  #isStale = false;

  constructor(selector: string) {
    this.#root = find(selector);
    this.#part(".empty").before(find<HTMLTemplateElement>("#results").content.cloneNode(true));
    this.form = find("form", this.#root);
    this.#part(".working button").onclick = () => {
      this.clear();
      this.#say("Stopped", "muted");
      this.#part("[type=submit]").focus();
    };
  }

  clear() {
    this.#job?.abort();
    this.#part(".working").hidden = true;
    this.#part(".stale").hidden = true;
    this.#part(".outcome .actions").replaceChildren();
    this.#say("", "");
    this.#display(undefined);
  }

  /** The rules are no longer those of the result, or of the job that is under way. */
  markStale() {
    this.#isStale = true;
    this.#part(".stale").hidden = !this.#part(".empty").hidden || !this.#part(".working").hidden;
  }

  get isStale(): boolean {
    return this.#isStale;
  }

  /** It replaces a job that is under way. */
  async start(job: Job) {
    this.clear();
    this.#job = new AbortController();
    this.#isStale = false;
    const { signal } = this.#job;
    const began = performance.now();
    let progress: Progress | undefined;
    const draw = () => this.#drawProgress(job, progress, (performance.now() - began) / 1000);
    const timer = setInterval(draw, 100);
    signal.addEventListener("abort", () => clearInterval(timer));
    draw();
    this.#part(".working").hidden = false;
    try {
      const onProgress = (latest: Progress) => {
        progress = latest;
      };
      const result = await job.work({ signal, onProgress });
      if (signal.aborted) return;
      this.#present(result);
    } catch (failure) {
      if (signal.aborted) return;
      this.#say("It could not be played", "bad");
      this.#display(textView(messageOf(failure)));
    }
    clearInterval(timer);
    this.#part(".working").hidden = true;
    this.#part(".stale").hidden = !this.#isStale;
    this.#part(".result").scrollIntoView({ block: "nearest" });
  }

  #drawProgress(job: Job, progress: Progress | undefined, seconds: number) {
    const bar = this.#part("progress");
    if (progress?.total) bar.setAttribute("value", String(progress.done / progress.total));
    else bar.removeAttribute("value");
    let text = job.describe(progress);
    const share = progress?.total ? progress.done / progress.total : 0;
    if (seconds > PATIENCE_SECONDS) {
      const isCrawling = share < 0.02 || progress?.step !== undefined;
      text += ` · ${Math.floor(seconds)} s so far`;
      if (isCrawling)
        text += ". It may be endless or very large: you can stop it, or go on editing.";
    }
    this.#part(".working span").textContent = text;
  }

  #present({ headline, isGood, report, log, downloads }: Result) {
    this.#say(headline, isGood ? "good" : "bad");
    URL.revokeObjectURL(this.#reportUrl);
    this.#reportUrl = URL.createObjectURL(new Blob([report], { type: "text/html" }));
    const frame = element("iframe", { title: "Report" });
    // The report needs its scripts, but nothing of this page's.
    frame.sandbox.add("allow-scripts");
    frame.src = this.#reportUrl;
    this.#display(frame);
    const actions = this.#part(".outcome .actions");
    if (log !== undefined) actions.append(this.#logSwitch(frame, log));
    for (const [label, { name, contents }] of Object.entries(downloads)) {
      actions.append(button(() => download(name, contents), `↓ ${label}`));
    }
  }

  #logSwitch(frame: HTMLElement, log: string): HTMLElement {
    const view = textView(log);
    view.hidden = true;
    frame.after(view);
    const toggle = button(() => {
      [frame.hidden, view.hidden] = [view.hidden, frame.hidden];
      toggle.ariaPressed = String(frame.hidden);
    }, "Combat log");
    toggle.ariaPressed = "false";
    return toggle;
  }

  #display(view: HTMLElement | undefined) {
    this.#part(".result").replaceChildren(view ?? "");
    this.#part(".result").hidden = !view;
    this.#part(".empty").hidden = !!view;
  }

  #say(textContent: string, className: string) {
    Object.assign(this.#part(".outcome p"), { textContent, className });
  }

  #part(selector: string): HTMLElement {
    return find(selector, this.#root);
  }
}

function textView(text: string): HTMLElement {
  const rest = text.length > LONGEST_TEXT ? "\n… The rest is too long to show." : "";
  return element("pre", { tabIndex: 0 }, text.slice(0, LONGEST_TEXT) + rest);
}
