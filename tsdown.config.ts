import { defineConfig } from "tsdown";

const program = defineConfig({
  entry: "ops/cli/nightmill.ts",
  platform: "node",
  target: "node20",
  dts: false,
  // Its main entry is a UMD module, whose imports a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  // Bundled, the libraries that every command needs load in a third of the time, and a builder's
  // `nightmill check` needs no node_modules inside the sandbox.
  deps: {
    alwaysBundle: [
      /^(commander|zod|yaml|markdown-it|picomatch|env-paths|fastest-levenshtein|node-cron|p-queue|pretty-ms|string-width|proper-lockfile|simple-git|shell-quote|unbash|pino|diff|jsonc-parser)(\/|$)/,
    ],
    onlyBundle: false,
  },
});

// One script with its libraries, which `web` serves and `report --html` embeds.
const page = defineConfig({
  entry: { page: "ops/web/page/main.tsx" },
  tsconfig: "ops/web/page/tsconfig.json",
  platform: "browser",
  target: "es2022",
  format: "iife",
  dts: false,
  minify: true,
  copy: [{ from: "ops/web/page/styles/*.css", to: "dist/styles" }],
  outputOptions: { entryFileNames: "page.js" },
  deps: { alwaysBundle: [/./], onlyBundle: false },
});

export default [program, page];
