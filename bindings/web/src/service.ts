// What a thread does for its owner. Each thread serves one job, and ends with it.

import { MassforgeError } from "./interop.js";
import type { Diagnostic, Progress, Project, RunOptions, Study } from "./types.js";
import * as wasm from "./wasm/massforge.js";

/** More messages than this would swamp the owner, which may be drawing a page. */
const PROGRESS_PERIOD_MS = 100;
/** The first steps are each announced, since any of them may be the one that never ends. */
const ANNOUNCED_STEPS = 500;

export interface Request {
  method: keyof Service;
  values: unknown[];
}

export type Reply =
  | { progress: Progress }
  | { value: unknown }
  | { error: string; diagnostics: readonly Diagnostic[] };

export class Service {
  #planner!: wasm.Planner;
  #player!: wasm.Player;
  #reportedAt = 0;
  readonly #post: (reply: Reply) => void;

  constructor(post: (reply: Reply) => void) {
    this.#post = post;
  }

  start(module: WebAssembly.Module) {
    wasm.initSync({ module });
  }

  check = wasm.check;
  tunables = wasm.tunables;
  replay = wasm.replay;

  run(project: Project, seed: RunOptions["seed"], set: readonly string[]) {
    let step: string | undefined;
    let steps = 0;
    return wasm.play(project, seed, set, (progress) => {
      if (progress.step !== step && steps++ < ANNOUNCED_STEPS) this.#post({ progress });
      else this.#report(progress);
      step = progress.step;
    });
  }

  becomePlanner(project: Project, study: Study) {
    this.#planner = new wasm.Planner(project, study);
  }

  /** Sums the last round's batches, and gives the next round's tasks. */
  plan(batches: string[], players: number) {
    for (const batch of batches) this.#planner.accept(batch);
    return { tasks: this.#planner.tasks(players), progress: this.#planner.progress() };
  }

  findings() {
    return this.#planner.findings();
  }

  becomePlayer(project: Project) {
    this.#player = new wasm.Player(project);
  }

  play(task: string) {
    let done = 0;
    const batch = this.#player.play(task, () => this.#report({ done: ++done, total: done }));
    return { batch, done };
  }

  #report(progress: Progress) {
    if (performance.now() - this.#reportedAt < PROGRESS_PERIOD_MS) return;
    this.#reportedAt = performance.now();
    this.#post({ progress });
  }
}

/** Makes the handler of a thread's messages. */
export function serve(post: (reply: Reply) => void): (request: Request) => void {
  const service = new Service(post);
  return ({ method, values }) => {
    try {
      post({ value: Reflect.apply(service[method], service, values) });
    } catch (thrown) {
      const diagnostics = thrown instanceof MassforgeError ? thrown.diagnostics : [];
      post({ error: explain(thrown), diagnostics });
    }
  };
}

function explain(thrown: unknown): string {
  // A panic throws its own message, so what is left to trap is a failed allocation or the stack.
  if (thrown instanceof WebAssembly.RuntimeError || thrown instanceof RangeError) {
    return `the job is too large for WebAssembly's 2 GiB of memory, or too deep for its stack (${thrown.message})`;
  }
  return thrown instanceof Error ? thrown.message : String(thrown);
}
