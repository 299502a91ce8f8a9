// The project that is open, and the list of the others.

import { element, find, messageOf, notify } from "./dom.js";
import { examples, starter } from "./examples.js";
import { Store } from "./store.js";
import { isExample, newId, type Work } from "./work.js";

/** Each tab comes back to its own project. */
const OPEN_ID = "massforge-playground-open";

type Change =
  /** Another project is open. */
  | "project"
  /** A file was added, removed or renamed, or another is the main one. */
  | "files"
  /** The rules are different, in that way or by typing. */
  | "rules";

export class Desk {
  work: Work = starter();
  readonly #listeners: Record<Change, (() => void)[]> = { project: [], files: [], rules: [] };
  readonly #titles = new Map<string, string>();
  readonly #store = new Store({
    settled: (failure) => this.#showKept(failure),
    forked: (work) => {
      notify(`Another tab changed this project, so your edits go on in “${work.title}”.`);
      this.#list(work);
    },
  });

  constructor() {
    addEventListener("beforeunload", (event) => {
      if (!this.#store.isSettled) event.preventDefault();
    });
  }

  on(change: Change, listener: () => void) {
    this.#listeners[change].push(listener);
  }

  /** Opens what this tab had open, or else the latest work, or else the first example. */
  async resume() {
    let work: Work | undefined;
    try {
      const stored = await this.#store.all();
      for (const { id, title } of stored.toReversed()) this.#titles.set(id, title);
      const id = sessionStorage.getItem(OPEN_ID);
      work = [...stored, ...examples()].find((it) => it.id === id) ?? stored[0];
    } catch (failure) {
      this.#showKept(failure);
    }
    this.#open(work ?? starter());
  }

  async choose(id: string) {
    const work = examples().find((it) => it.id === id) ?? (await this.#store.get(id));
    if (!work) this.#titles.delete(id);
    this.#open(work ?? this.work);
    if (!work) throw new Error("That project was deleted in another tab.");
  }

  /** Opens a project that is new here. Nothing is replaced. */
  adopt(work: Work) {
    work.id = newId();
    work.title = this.#unique(work.title);
    this.#open(work);
    this.edited();
  }

  async deleteProject() {
    await this.#store.delete(this.work);
    this.#titles.delete(this.work.id);
    await this.resume();
  }

  /** Stores the project after a change. An example becomes a copy of the user's own. */
  edited(...changes: Change[]) {
    if (isExample(this.work)) {
      this.work.id = newId();
      this.work.title = this.#unique(`my ${this.work.title}`);
    }
    if (this.#titles.get(this.work.id) !== this.work.title) this.#list(this.work);
    find("#kept").textContent = "Saving…";
    this.#store.keep(this.work);
    this.#announce(changes);
  }

  #open(work: Work) {
    this.work = work;
    this.#list(work);
    if (this.#store.isSettled) this.#showKept();
    this.#announce(["project", "files", "rules"]);
  }

  #announce(changes: Change[]) {
    for (const listener of changes.flatMap((change) => this.#listeners[change])) listener();
  }

  #unique(title: string): string {
    const taken = new Set(this.#titles.values());
    let unique = title;
    for (let number = 2; taken.has(unique); number++) unique = `${title} ${number}`;
    return unique;
  }

  #list(changed: Work) {
    if (!isExample(changed)) this.#titles.set(changed.id, changed.title);
    const own = [...this.#titles].map(([id, title]) => new Option(title, id)).reverse();
    const given = examples().map(({ id, title }) => new Option(title, id));
    const select = find<HTMLSelectElement>("#projects");
    select.replaceChildren(
      element("optgroup", { label: "Your work", hidden: own.length === 0 }, ...own),
      element("optgroup", { label: "Examples" }, ...given),
    );
    select.value = this.work.id;
    find<HTMLButtonElement>("#delete-project").disabled = isExample(this.work);
    document.title = `${this.work.title} · massforge playground`;
    try {
      sessionStorage.setItem(OPEN_ID, this.work.id);
    } catch {
      // A browser that forbids this forbids the store too, which says so.
    }
  }

  #showKept(failure?: unknown) {
    const kept = find("#kept");
    if (failure && kept.className !== "bad") {
      notify(`This browser cannot keep your work, so use Save: ${messageOf(failure)}`);
    }
    kept.className = failure ? "bad" : "muted";
    const state = isExample(this.work) ? "An example: edits make a copy" : "Kept in this browser";
    kept.textContent = failure ? "Not kept" : state;
  }
}
