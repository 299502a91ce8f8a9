/** It is loaded on the side, so the editor works before the WebAssembly has arrived. */
export const engine = import("massforge");
