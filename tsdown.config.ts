import { defineConfig } from "tsdown";

export default defineConfig({
  entry: "ops/nightmill.ts",
  platform: "node",
  target: "node20",
  dts: false,
  // Bundled, the libraries that every command needs load in a third of the time, and a builder's
  // `nightmill check` needs no node_modules inside the sandbox.
  deps: {
    alwaysBundle: [
      /^(commander|zod|yaml|markdown-it|picomatch|env-paths|fastest-levenshtein|node-cron|p-queue|pretty-ms|string-width|proper-lockfile|simple-git|shell-quote)(\/|$)/,
    ],
    onlyBundle: false,
  },
});
