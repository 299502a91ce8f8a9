import { serve } from "./service.js";

const handle = serve((reply) => postMessage(reply));
addEventListener("message", ({ data }) => handle(data));
