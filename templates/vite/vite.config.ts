import react from "@vitejs/plugin-react";
import { tickwire } from "tickwire/vite";
import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let the page be served under any path, as portals do.
  base: "./",
  plugins: [react(), tickwire("game.ts")],
  build: { chunkSizeWarningLimit: 2000 },
});
