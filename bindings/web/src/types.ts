import type { Entity, InstanceHandle, Lifecycle, Payload } from "./handles.js";
import type { CancelReason, EventDetail, Refusal } from "./tables.js";

export type * from "./handles.js";
export type { Action, CancelReason, Refusal, RemovalReason, Warning } from "./tables.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A rules file with its includes and sheets. */
export interface Project {
  /** The name of the file to start from. */
  main: string;
  /** By path, with `/`. An include is relative to the file that names it. */
  files: Record<string, string | Uint8Array>;
}

/** One mistake or warning. */
export interface Diagnostic {
  severity: "error" | "warning";
  /** Match on this, since messages get reworded: `syntax`, `unknown`, `invalid` and so on. */
  code: string;
  message: string;
  /** What might put it right. */
  help?: string;
  /** Lines and columns count from 1. Columns and lengths are in code points. */
  location?: { file: string; line: number; column: number; length: number };
}

export interface SpawnOptions {
  /** Base values, in place of the template's. */
  attributes?: Record<string, number>;
  /** The game's own name for the entity, which is saved with it. */
  key?: number | bigint;
}

export interface LoadOptions {
  /** Drops what the rules no longer define, instead of refusing the whole. */
  dropMisfits?: boolean;
}

/** A place in the game's space. The engine only carries it. */
export interface Point {
  x: number;
  y: number;
  z: number;
}

/** A target with a place, or only a place. */
export interface Aim {
  entity?: Entity;
  place: { x: number; y: number; z?: number };
}

/** A refused call has changed nothing. */
export interface Refused {
  ok: false;
  refusal: Refusal;
}

/** `amount` is what was really lost, gained or changed. */
export type Performed =
  { ok: true; amount: number; instance?: InstanceHandle; payload?: Payload } | Refused;
export type Used = { ok: true; lifecycle: Lifecycle } | Refused;

export type TicketStatus =
  | { state: "pending" | "running" }
  | { state: "completed"; amount: number }
  | { state: "refused"; reason: Refusal }
  | { state: "cancelled"; reason: CancelReason };

/** Seconds that are running out. */
export interface Countdown {
  remaining: number;
  total: number;
}

/** One button of an action bar. */
export interface AbilityStatus {
  ability: string;
  /** Its cooldown, its group's or its next charge: whichever ends last. */
  wait: Countdown;
  charges: number;
  maxCharges: number;
  /** No target was given, so what depends on one was not asked. */
  needsTarget: boolean;
  costs: { attribute: string; amount: number; available: number }[];
  /** None if it is ready. `name` is the tag, attribute or other definition at fault. */
  blockers: { kind: string; name?: string }[];
}

/** One instance of a lasting effect. */
export interface Buff {
  effect: string;
  instance: InstanceHandle;
  labels: string[];
  stacks: number;
  /** An infinite one has none. */
  duration?: Countdown;
  source?: Entity;
  /** What its shield can still absorb. */
  shield?: number;
  suspended: boolean;
}

/** How much game time a call passed, in seconds. */
export interface Passage {
  elapsed: number;
  /** What is kept for later calls. */
  banked: number;
  /** Whether the rules' `advance_budget` stopped it short. */
  outOfBudget: boolean;
}

/** An attribute, from its base to its current value. */
export interface Explanation {
  base: number;
  /** Oldest first. One that is `beaten` or `overridden` does not count. */
  modifiers: {
    effect: string;
    operation: string;
    amount: number;
    beaten: boolean;
    overridden: boolean;
  }[];
  unclamped: number;
  min?: number;
  max?: number;
  current: number;
}

/** Something that happened in a world. Switch on its `type`. */
export type WorldEvent = EventDetail & {
  /** Its place in the world's order. */
  id: number;
  /** The game time in seconds. */
  time: number;
  /** The `id` of the event that led to it. */
  cause?: number;
  /** Whom it is about: the owner, victim or caster. */
  entity?: Entity;
  /** The source, attacker, healer, killer or chosen target. */
  other?: Entity;
  /** Their keys, even once they are despawned. */
  entityKey?: bigint;
  otherKey?: bigint;
  /** Where a cue or a payload is. */
  place?: Point;
  /** The definition whose actions brought it about. */
  origin?: { effect?: string; ability?: string };
};

export type EventType = EventDetail["type"];

/** About whom and where the rules ask the game something. */
export interface Context {
  owner?: Entity;
  source?: Entity;
  target?: Entity;
  other?: Entity;
  place?: Point;
  /** The measures of an area, such as its `radius`. */
  shape: Record<string, number>;
}

export type Areas = (area: string, context: Context) => readonly Entity[];
export type HostFunction = (context: Context, values: number[]) => number;
export type HostAction = (context: Context, inputs: Record<string, number>) => void;

/** How far a job has come: in runs for a simulation, and in steps and frames for a play. */
export interface Progress {
  done: number;
  /** An estimate, which may change. */
  total: number;
  /** The step that is being played. */
  step?: string;
}

export interface JobOptions {
  /** Ends the job at once, whatever it is doing. It then rejects with the signal's reason. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface RunOptions extends JobOptions {
  /** In place of the scenario's. */
  seed?: number | bigint;
  /** Values to replace, as in `effects.poison.duration=12`. */
  set?: readonly string[];
}

/** What a play of a scenario leaves. */
export interface Played {
  /** Whether every check held. */
  passed: boolean;
  checks: number;
  failed: number;
  /** The game time at the end, in seconds. */
  time: number;
  /** The checks that failed, and any warnings, with their places in the scenario. */
  diagnostics: Diagnostic[];
  /** The combat log. */
  log: string;
  /** One self-contained page of HTML, with the timeline. */
  report: string;
}

export interface ReplayOptions extends Pick<JobOptions, "signal"> {
  /** Plays the same commands under these rules, and checks no hash. */
  under?: Project;
  /** The heading of the report. */
  title?: string;
}

/** What a replay of a recording leaves. */
export interface Replayed extends Pick<Played, "log" | "report"> {
  /** Whether every hash agreed, and the file is not damaged. */
  passed: boolean;
  /** The result in one sentence. */
  verdict: string;
  /** What else to know, such as that the recording was cut short. */
  remarks: string[];
}

/** What to find out. Each text is written as for the option of `massforge sim` with that name. */
export interface Study {
  /** How many seeds to play, or with a `precision` the most. */
  runs?: number;
  /** The first seed. */
  seed?: number | bigint;
  /** Plays on until the answer's interval is no wider than this, as in `2%`. */
  precision?: string;
  /** As in `effects.poison.duration=12`. */
  set?: readonly string[];
  /** As in `gold=miner.gold`. */
  measure?: readonly string[];
  /** Which fighters share a row of figures. */
  units?: "name" | "template";
  /** The figure to ask about, as in `red` or, to solve for it, `red=50%`. */
  for?: string;
  /** As in `effects.poison.duration=6,8,10`. */
  vary?: readonly string[];
  /** As in `templates.orc.attributes.power=5..30`. */
  solve?: string;
  /** As in `templates.orc.attributes.power=+1`. */
  weights?: readonly string[];
  /** Templates that each duel each other one. */
  roundRobin?: readonly string[];
  /** Plays line-ups of this many in the round robin. */
  teamSize?: number;
}

export interface SimulateOptions extends JobOptions {
  /** How many threads play, which does not change the result. By default one a core, up to 8. */
  workers?: number;
}

/** What a simulation found, in each format of `massforge sim`. */
export interface Findings {
  json: string;
  csv: string;
  /** Tables for a terminal. */
  text: string;
  /** One self-contained page of HTML. */
  report: string;
}

/** A number of the rules that a study can vary. */
export interface Tunable {
  key: string;
  /** A time is in seconds. */
  value: number;
}
