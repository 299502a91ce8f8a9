import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import init from "./wasm/massforge.js";
import { workbench } from "./workbench.js";

export * from "./engine.js";

const bytes = await readFile(new URL("./wasm/massforge_bg.wasm", import.meta.url));
const module = await WebAssembly.compile(bytes);
await init({ module_or_path: module });

export const { check, replay, run, simulate, tunables } = workbench({
  module,
  cores: availableParallelism(),
  spawn: (onReply, onFailure) =>
    // Some of the program's own flags, such as `--input-type`, are errors in a thread.
    new Worker(new URL("./node-thread.js", import.meta.url), { execArgv: [] })
      .on("message", onReply)
      .on("error", onFailure),
});
