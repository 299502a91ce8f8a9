// Keeps each project in the browser, as it is edited.

import { createStore, del, get, update, values } from "idb-keyval";
import { newId, type Work } from "./work.js";

export interface StoreListener {
  /** Nothing waits to be written, or else this is why. */
  settled(failure?: unknown): void;
  /** Another tab had changed this project, so it has a new ID and title. */
  forked(work: Work): void;
}

export class Store {
  readonly #table = createStore("massforge-playground", "projects");
  readonly #listener: StoreListener;
  /** What cannot be written stays here, so it can still be opened and saved to a file. */
  readonly #unwritten = new Set<Work>();
  #writing: Promise<void> | undefined;

  constructor(listener: StoreListener) {
    this.#listener = listener;
  }

  get isSettled(): boolean {
    return this.#unwritten.size === 0 && !this.#writing;
  }

  /** The most recently edited comes first. */
  async all(): Promise<Work[]> {
    return (await values<Work>(this.#table)).sort((a, b) => b.storedAt - a.storedAt);
  }

  async get(id: string): Promise<Work | undefined> {
    await this.#writing;
    return [...this.#unwritten].find((work) => work.id === id) ?? get<Work>(id, this.#table);
  }

  keep(work: Work) {
    this.#unwritten.add(work);
    this.#writing ??= this.#writeAll();
  }

  async delete(work: Work) {
    await this.#writing;
    this.#unwritten.delete(work);
    await del(work.id, this.#table);
  }

  async #writeAll() {
    let failure: unknown;
    const failed: Work[] = [];
    // The loop also visits what is added, or added again, while it waits.
    for (const work of this.#unwritten) {
      this.#unwritten.delete(work);
      await this.#write(work).catch((thrown) => {
        failure = thrown;
        failed.push(work);
      });
    }
    for (const work of failed) this.#unwritten.add(work);
    this.#writing = undefined;
    this.#listener.settled(failure);
  }

  async #write(work: Work): Promise<void> {
    let isOurs = true;
    const replace = (stored: Work | undefined) => {
      isOurs = !stored || stored.revision === work.revision;
      if (stored && !isOurs) return stored;
      return { ...work, revision: work.revision + 1, storedAt: Date.now() };
    };
    await update(work.id, replace, this.#table);
    if (isOurs) {
      work.revision += 1;
      return;
    }
    work.id = newId();
    work.title += " (copy)";
    this.#listener.forked(work);
    await this.#write(work);
  }
}
