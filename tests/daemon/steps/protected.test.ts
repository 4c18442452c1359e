import { expect, test } from "vitest";
import { checkChange } from "../../gates/contract/check-change.ts";
import { linesFor, night } from "../../support/night.ts";

const files = { "tsconfig.json": "{}\n", "a.txt": "a\n" };
const STRICT = `echo '{"strict":true}' > tsconfig.json; echo b > a.txt; echo It cannot be done without.`;

test("a change that needs a protected path waits after two runs with that part of its diff, and one approve lands it", async () => {
  const site = night({ files, backlog: linesFor("a scope:a.txt"), builders: { a: STRICT } });
  await site.run();
  const { stdout } = await site.cli("report");
  expect(stdout).toMatch(/tsconfig\.json.*\+\{"strict":true\}.*cannot be done without.*nightmill approve a/s);
  expect(stdout).not.toContain("a.txt");
  await site.cli("approve", "a");
  await site.run();
  expect([site.onBranch("tsconfig.json"), site.calls()]).toEqual(['{"strict":true}', ["a", "a"]]);
});

test("it waits after one run if the builder's own check has told it so", async () => {
  const site = night({ files, backlog: linesFor("a"), builders: { a: `${STRICT}; nightmill check >&2; true` } });
  await site.run();
  expect([(await site.tasks()).a.next, site.calls()]).toEqual(["nightmill approve a", ["a"]]);
});

test.each([
  ["keeps the approved content lands", STRICT, "landed"],
  ["alters it waits again", `${STRICT}; echo '{"strict":false}' > tsconfig.json`, "held"],
])("after a conflict, a repair that %s", async (_, repair, state) => {
  const site = night({ files, backlog: linesFor("a"), builders: { a: STRICT } });
  await site.run();
  await site.cli("approve", "a");
  site.pushElsewhere({ "a.txt": "theirs\n" }, "Edit a");
  site.setBuilders({ a: repair });
  await site.run();
  expect([(await site.tasks()).a.state, site.calls().length]).toEqual([state, 3]);
});

const example = { "examples/x/tsconfig.json": "{}", "examples/x/main.ts": "", "examples/y/main.ts": "" };
const manifest = { "packages/x/package.json": '{"jest":{}}' };

test.each([
  ["a new package's", {}, { ...manifest, "packages/x/tsconfig.json": "{}" }, true],
  ["a removed example's", example, { "examples/x/tsconfig.json": null, "examples/x/main.ts": null }, true],
  ["one that is removed from a folder that stays", example, { "examples/x/tsconfig.json": null }, false],
  ["one that was alone in its folder", { "config/tsconfig.json": "{}" }, { "config/tsconfig.json": null }, false],
  ["one in a new folder that is no package", {}, { "tests/new/conftest.py": "" }, false],
  [
    "one beside a new manifest in an old folder",
    example,
    { "examples/y/package.json": "{}", "examples/y/biome.json": "{}" },
    false,
  ],
  ["a new package's agent instructions", {}, { ...manifest, "packages/x/CLAUDE.md": "Hello" }, false],
])("whether a config is only a matter for review: %s", async (_, before, change, isReviewed) => {
  const { passed, reviewReasons } = await checkChange(before, change);
  expect(passed && reviewReasons.length > 0).toBe(isReviewed);
});
