// The left of the page: the files, the editor, and the problems that the engine finds.

import type { Diagnostic } from "massforge";
import type { Desk } from "./desk.js";
import { ask, button, counted, download, element, find, messageOf, onClick } from "./dom.js";
import { Editor } from "./editor.js";
import { engine } from "./engine.js";
import { bytesOf, isRecording, isRules, projectOf, textOf } from "./work.js";

const TYPING_PAUSE_MS = 250;
/** The last verdict stands for this long, so that it does not flicker with each key. */
const SLOW_CHECK_MS = 1000;
const LONGEST_CHECK_SECONDS = 30;

export class Source {
  /** The file on show. */
  name = "";
  readonly #desk: Desk;
  readonly #editor = new Editor(find("#editor"), (text) => {
    const { files } = this.#desk.work;
    files.set(this.name, bytesOf(text, files.get(this.name)));
    this.#desk.edited("rules");
  });
  #checked: readonly Diagnostic[] | undefined;
  #played: readonly Diagnostic[] = [];
  #problems: readonly Diagnostic[] = [];
  #checking = new AbortController();

  constructor(desk: Desk) {
    this.#desk = desk;
    desk.on("project", () => {
      this.#editor.forgetFiles();
      this.name = desk.work.main;
      this.#checked = undefined;
      this.showPlayed([]);
    });
    desk.on("files", () => this.show(desk.work.files.has(this.name) ? this.name : desk.work.main));
    desk.on("rules", () => this.#check());
    onClick("#new-file", () => this.#create());
    onClick("#rename-file", () => this.#rename());
    onClick("#delete-file", () => this.#delete());
    onClick("#download-file", () => download(this.name.replace(/.*\//, ""), this.#bytes()));
    onClick("#make-main", () => {
      desk.work.main = this.name;
      desk.edited("files", "rules");
    });
  }

  show(name: string) {
    this.name = name;
    const isRecorded = isRecording(name, this.#bytes());
    const text = isRecorded ? undefined : textOf(this.#bytes());
    find("#recording").hidden = !isRecorded;
    find("#editor").hidden = text === undefined;
    find("#not-text").hidden = text !== undefined || isRecorded;
    if (text !== undefined) this.#editor.show(name, text);
    const isMain = name === this.#desk.work.main;
    find<HTMLButtonElement>("#make-main").disabled = isMain || !isRules(name);
    find<HTMLButtonElement>("#delete-file").disabled = isMain;
    this.#editor.underline(this.#problems);
    this.#drawTabs();
  }

  /** Lists what a play of the present rules found, until the next edit or play. */
  showPlayed(problems: readonly Diagnostic[]) {
    this.#played = problems;
    this.#list();
  }

  #bytes(): Uint8Array {
    return this.#desk.work.files.get(this.name) ?? new Uint8Array();
  }

  async #check() {
    this.#played = [];
    this.#checking.abort();
    this.#checking = new AbortController();
    const { signal } = this.#checking;
    const slow = setTimeout(() => {
      if (!signal.aborted)
        Object.assign(find("#verdict"), { textContent: "Checking…", className: "muted" });
    }, SLOW_CHECK_MS);
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    try {
      const { check } = await engine;
      if (signal.aborted) return;
      const limited = AbortSignal.any([signal, AbortSignal.timeout(LONGEST_CHECK_SECONDS * 1000)]);
      this.#checked = await check(projectOf(this.#desk.work), { signal: limited });
    } catch (failure) {
      if (signal.aborted) return;
      const isSlow = failure instanceof DOMException && failure.name === "TimeoutError";
      const cause = isSlow ? `it takes over ${LONGEST_CHECK_SECONDS} seconds` : messageOf(failure);
      this.#checked = [
        { severity: "error", code: "unchecked", message: `Cannot check this: ${cause}` },
      ];
    }
    clearTimeout(slow);
    this.#list();
  }

  #list() {
    // A play meets again the mistakes that a check does.
    const found = [...this.#played, ...(this.#checked ?? [])];
    const problems = [...new Map(found.map((it) => [JSON.stringify(it), it])).values()];
    const isChecked = this.#checked !== undefined;
    this.#problems = problems;
    const errors = problems.filter((it) => it.severity === "error").length;
    const warnings = problems.length - errors;
    const counts = [errors && counted(errors, "error"), warnings && counted(warnings, "warning")];
    Object.assign(find("#verdict"), {
      textContent: isChecked ? counts.filter(Boolean).join(", ") || "✓ No problems" : "Checking…",
      className: isChecked ? toneOf(problems) : "muted",
    });
    find("#problems").replaceChildren(...problems.map((it) => element("li", {}, this.#row(it))));
    this.#editor.underline(problems);
    this.#drawTabs();
  }

  #row(problem: Diagnostic): HTMLElement {
    const { location, message, help } = problem;
    const place = location ? `${location.file}:${location.line}` : problem.severity;
    const goTo = () => {
      if (!location || !this.#desk.work.files.has(location.file)) return;
      this.show(location.file);
      if (!find("#editor").hidden) this.#editor.goTo(location);
    };
    return button(
      goTo,
      element("code", { className: toneOf([problem]) }, place),
      message,
      element("span", { className: "muted" }, help ? ` — ${help}` : ""),
    );
  }

  #drawTabs() {
    const { files, main } = this.#desk.work;
    const bar = find("#files");
    const focused = [...bar.children].findIndex((tab) => tab.matches(":focus"));
    const tabs = [...files.keys()].map((name) => {
      const tab = button(() => this.show(name), name);
      const problems = this.#problems.filter((it) => it.location?.file === name);
      const badge = (tone: string, text: string) =>
        tab.append(element("span", { className: `pill ${tone}` }, text));
      if (name === main && files.size > 1) badge("main", "main");
      if (problems.length > 0) badge(toneOf(problems), String(problems.length));
      tab.ariaCurrent = String(name === this.name);
      return tab;
    });
    bar.replaceChildren(...tabs);
    tabs[focused]?.focus();
  }

  #askName(title: string, value: string, confirm: string) {
    const text = "The rules name it by this path, which may have folders.";
    return ask({ title, text, value, confirm, objection: (name) => this.#objection(name) });
  }

  #objection(name: string): string | undefined {
    if (this.#desk.work.files.has(name)) return "There is a file of that name already.";
    const isPlain = name.split("/").every((part) => /^[^.\\][^\\]*$/.test(part));
    return isPlain && /\.\w+$/.test(name)
      ? undefined
      : "Write it as in units.toml or data/units.csv.";
  }

  async #create() {
    const name = await this.#askName("New file", "units.toml", "Create");
    if (name === undefined) return;
    this.#desk.work.files.set(name, new Uint8Array());
    this.name = name;
    this.#desk.edited("files", "rules");
    this.#editor.focus();
  }

  async #rename() {
    const [work, before] = [this.#desk.work, this.name];
    const name = await this.#askName("Rename file", before, "Rename");
    if (name === undefined) return;
    work.files = new Map([...work.files].map(([it, bytes]) => [it === before ? name : it, bytes]));
    if (work.main === before) work.main = name;
    this.name = name;
    this.#desk.edited("files", "rules");
  }

  async #delete() {
    const text = "This cannot be undone.";
    if ((await ask({ title: `Delete ${this.name}?`, text, confirm: "Delete" })) === undefined)
      return;
    this.#desk.work.files.delete(this.name);
    this.#desk.edited("files", "rules");
  }
}

function toneOf(problems: readonly Diagnostic[]): string {
  if (problems.length === 0) return "good";
  return problems.some((it) => it.severity === "error") ? "bad" : "warn";
}
