import { expect, test } from "vitest";
import { commitFiles, writeFiles } from "../../../support/scratch.ts";
import { doctor, uninitializedRepository } from "../../support/commands.ts";

const FILES = { ".github/workflows/ci.yml": "", "scripts/check.sh": "#!/bin/sh\n", "package.json": "{}" };
const CONFIG =
  "gates: { test: scripts/check.sh }\nprotect: [schema]\nagents: { a: { command: 'true' } }\nsandbox: off\n";

function repository(lines) {
  const site = uninitializedRepository(FILES);
  writeFiles(site.checkout, { "BACKLOG.md": lines.map((line) => `- [ ] ${line}\n`).join("") });
  return site;
}

test("warns of each line that names a protected file, and gives the scope that allows it", async () => {
  const warned = {
    "Turn on strict mode in `tsconfig.json`.": "scope:tsconfig.json,**",
    "Cache the install in ci.yml": "scope:.github/workflows/ci.yml,**",
    "Add a column to ./schema/users.sql scope:src,schema/**": "scope:schema/users.sql,src,schema/**",
    "Speed up scripts/check.sh": "defines the gate `test`",
    "Add a gate to nightmill.yaml scope:nightmill.yaml": "edit it yourself",
    "Tidy the hooks\n      Start with .husky/pre-commit": "is a git hook",
  };
  const quiet = [
    "Loosen tsconfig.json scope:./tsconfig.json,**",
    "Share the fixture in conftest.py scope:tests/conftest.py,**",
    "Describe the schema, as https://example.org/a/tsconfig.json does",
    "Add a dependency to package.json and use it in src/cart.ts",
  ];
  const site = repository([...Object.keys(warned), ...quiet]);
  commitFiles(site.checkout, { "nightmill.yaml": CONFIG });
  const { tasks, problems, warnings } = await site.json("backlog");
  expect([tasks.length, problems]).toEqual([10, []]);
  expect(warnings).toEqual(
    Object.values(warned).map((text, at) => ({
      file: "BACKLOG.md",
      line: at + 1,
      message: expect.stringContaining(text),
    })),
  );
  expect((await doctor(site)).about("backlog")).toMatch(
    /warning: protected files are named on 6 lines\n.*nightmill approve/,
  );
});

test("a file is checked for the built-in kinds with no config", async () => {
  const site = repository(["Edit biome.json", "Edit schema/users.sql"]);
  const { code, stdout } = await site.cli("backlog", "BACKLOG.md");
  expect(code).toBe(0);
  expect(stdout).toMatch(/Warning: BACKLOG.md:1: biome.json is a linter's config.*scope:biome.json,\*\*/);
  expect(stdout).toContain("2 open tasks, 0 done, 0 problems, 1 warning");
});
