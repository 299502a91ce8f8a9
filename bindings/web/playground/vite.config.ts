import { defineConfig } from "vite";

export default defineConfig({
  // So that the page works from any folder of any static host.
  base: "./",
  build: { target: "es2023", chunkSizeWarningLimit: 600 },
  worker: { format: "es" },
});
