import { parentPort } from "node:worker_threads";
import { serve } from "./service.js";

const handle = serve((reply) => parentPort?.postMessage(reply));
parentPort?.on("message", handle);
