// What the WebAssembly module imports.

import type { Diagnostic, Refusal } from "./types.js";

/** Bad input, a mistake in the rules, or a call that was refused. */
export class MassforgeError extends Error {
  override readonly name = "MassforgeError";
  /** Each mistake in the rules, with its place. */
  readonly diagnostics: readonly Diagnostic[];
  /** Why the world refused the call, if it did. */
  readonly refusal: Refusal | undefined;

  constructor(
    message: string,
    details: { diagnostics?: readonly Diagnostic[]; refusal?: Refusal } = {},
  ) {
    super(message);
    this.diagnostics = details.diagnostics ?? [];
    this.refusal = details.refusal;
  }
}

/** `JSON.stringify` would refuse a `bigint`, and turn `NaN` into a key that was not given. */
export function stringify(value: unknown): string {
  return JSON.stringify(value ?? null, (key, item: unknown) => {
    if (typeof item === "number" && !Number.isFinite(item)) {
      throw new MassforgeError(`\`${key}\` is ${item}, which is not a finite number`);
    }
    return typeof item === "bigint" ? item.toString() : item;
  });
}
