// Jobs on a project. Each has threads of its own, so it can be stopped and cannot harm the next.

import { MassforgeError } from "./interop.js";
import { type Platform, Thread } from "./thread.js";
import type {
  Diagnostic,
  Findings,
  JobOptions,
  Played,
  Project,
  Replayed,
  ReplayOptions,
  RunOptions,
  SimulateOptions,
  Study,
  Tunable,
} from "./types.js";

/** Each has its own copy of the rules and of the world. */
const DEFAULT_MOST_WORKERS = 8;
const MOST_WORKERS = 256;

export interface Workbench {
  /** Every mistake in a project, or else its warnings. A scenario is checked but not played. */
  check(project: Project, options?: JobOptions): Promise<Diagnostic[]>;
  /** Plays the project's `[scenario]` once. A failed check is a result, and a mistake rejects. */
  run(project: Project, options?: RunOptions): Promise<Played>;
  /** Plays it on many seeds, on a pool of threads, to answer a question. */
  simulate(project: Project, study?: Study, options?: SimulateOptions): Promise<Findings>;
  /** Plays a recording again, with no code of the game's, and checks its hashes. */
  replay(recording: Uint8Array, options?: ReplayOptions): Promise<Replayed>;
  /** The first 2,000 numbers of the rules, under the keys that a study takes. */
  tunables(project: Project, options?: JobOptions): Promise<Tunable[]>;
}

export function workbench(platform: Platform): Workbench {
  async function job<T>(
    { signal }: JobOptions,
    work: (thread: Thread, startAnother: () => Promise<Thread>) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const threads = new AbortController();
    const stop = () => threads.abort(signal?.reason);
    signal?.addEventListener("abort", stop);
    const start = () => Thread.start(platform, threads.signal);
    try {
      return await work(await start(), start);
    } finally {
      signal?.removeEventListener("abort", stop);
      threads.abort();
    }
  }

  return {
    check: (project, options = {}) => job(options, (thread) => thread.call("check", project)),

    tunables: (project, options = {}) => job(options, (thread) => thread.call("tunables", project)),

    run: (project, options = {}) =>
      job(options, (thread) => {
        thread.onProgress = options.onProgress;
        return thread.call("run", project, options.seed, options.set ?? []);
      }),

    replay: (recording, options = {}) =>
      job(options, (thread) =>
        thread.call("replay", recording, options.title ?? "A recording", options.under),
      ),

    simulate: (project, study = {}, options = {}) =>
      job(options, async (planner, start) => {
        const length = options.workers ?? Math.min(platform.cores, DEFAULT_MOST_WORKERS);
        if (!Number.isInteger(length) || length < 1 || length > MOST_WORKERS) {
          throw new MassforgeError(`\`workers\` must be a whole number from 1 to ${MOST_WORKERS}`);
        }
        await planner.call("becomePlanner", project, study);
        const hire = async () => {
          const player = await start();
          await player.call("becomePlayer", project);
          return player;
        };
        const players = await Promise.all(Array.from({ length }, hire));
        for (let batches: string[] = []; ; ) {
          const { tasks, progress } = await planner.call("plan", batches, length);
          options.onProgress?.({ ...progress });
          if (tasks.length === 0) return planner.call("findings");
          batches = await playAll(players, tasks, (runs) => {
            progress.done += runs;
            options.onProgress?.({ ...progress });
          });
        }
      }),
  };
}

/** Gives the batches in the order of the tasks, or the failure of the first task that fails. */
async function playAll(
  players: Thread[],
  tasks: string[],
  onRuns: (runs: number) => void,
): Promise<string[]> {
  const batches: string[] = [];
  const failures = new Map<number, unknown>();
  const queue = tasks.entries();
  const work = async (player: Thread) => {
    for (const [place, task] of queue) {
      if (failures.size > 0) return;
      let counted = 0;
      const count = ({ done }: { done: number }) => {
        onRuns(done - counted);
        counted = done;
      };
      player.onProgress = count;
      try {
        const played = await player.call("play", task);
        batches[place] = played.batch;
        count(played);
      } catch (failure) {
        failures.set(place, failure);
      }
    }
  };
  await Promise.all(players.map(work));
  if (failures.size > 0) throw failures.get(Math.min(...failures.keys()));
  return batches;
}
