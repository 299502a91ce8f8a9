// What is the same on every platform.

export { MassforgeError } from "./interop.js";
export type * from "./types.js";
export { Checkpoint, Rules, World } from "./wasm/massforge.js";
