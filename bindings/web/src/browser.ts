import init from "./wasm/massforge.js";
import { workbench } from "./workbench.js";

export * from "./engine.js";

const download = fetch(new URL("./wasm/massforge_bg.wasm", import.meta.url));
const module = await WebAssembly.compileStreaming(download);
await init({ module_or_path: module });

export const { check, replay, run, simulate, tunables } = workbench({
  module,
  cores: navigator.hardwareConcurrency,
  spawn(onReply, onFailure) {
    const worker = new Worker(new URL("./browser-thread.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => onReply(data);
    worker.onerror = ({ message }) =>
      onFailure(new Error(message ?? "the script of a worker could not be loaded"));
    return worker;
  },
});
