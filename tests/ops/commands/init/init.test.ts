import { join } from "node:path";
import { expect, test } from "vitest";
import { git, writeFiles } from "../../../support/scratch.ts";
import { uninitializedRepository } from "../../support/commands.ts";
import { node, workflow } from "./project.ts";

const MAKE = { Makefile: "test:\n\ttest -f README.md\n" };
const CLAUDE_LOGIN = { ".claude/.credentials.json": "{}" };

test("a night runs from init, with no edit of the config", async () => {
  const site = uninitializedRepository({ "package.json": JSON.stringify({ scripts: { test: "test -f README.md" } }) });
  site.env.PATH = process.env.PATH;
  const flags = [
    "--agent",
    join(site.marks, "builder.sh"),
    "--no-sandbox",
    "--setup",
    "npm install --offline --no-audit",
  ];
  expect((await site.cli("init", ...flags, "--branch", "nightly")).code).toBe(0);
  expect(git(site.checkout, "status", "--short")).toBe("?? nightmill.yaml");
  expect(await site.json("backlog")).toMatchObject({ tasks: [], problems: [] });
  await site.cli("add", "Do it id:it");
  await site.run();
  expect(site.landed("nightly")).toEqual(["it"]);
});

test("points editors at a schema on the disk", async () => {
  const site = uninitializedRepository(MAKE);
  await site.cli("init");
  const [, path] = /^# yaml-language-server: \$schema=(\.\/.+)$/m.exec(site.read("nightmill.yaml"));
  expect(JSON.parse(site.read(path)).required).toEqual(["gates"]);
});

test("overwrites nothing", async () => {
  const site = uninitializedRepository(MAKE);
  const mine = { "nightmill.yaml": "gates: { mine: ./check }\n", "BACKLOG.md": "Notes\n" };
  writeFiles(site.checkout, mine);
  expect((await site.cli("init")).code).toBe(0);
  expect((await site.cli("init", "--gate", "other")).code).toBe(2);
  for (const [name, text] of Object.entries(mine)) expect(site.read(name)).toBe(text);
});

test("uses an existing task file, but not one without checkboxes", async () => {
  const site = uninitializedRepository({
    ...MAKE,
    "TODO.md": "Some day, more.\n",
    "docs/Tasks.md": "- [ ] One\n- [x] Two\n",
  });
  expect((await site.cli("init")).stdout).toContain("docs/Tasks.md, with 1 open task");
  expect(site.config().backlog).toBe("docs/Tasks.md");
  expect(site.read("BACKLOG.md")).toBe("");
});

test.each([
  [[], /Found no test.*--gate/],
  [["--gate", "make", "--branch", "a b"], /cannot be the name of a branch/],
  [["--gate", "make", "--remote", "orign"], /Did you mean "origin"/],
  [["--gate", "make", "--backlog", "../TODO.md"], /inside the repository/],
])("init %j is refused, and writes nothing", async (flags, message) => {
  const site = uninitializedRepository();
  const { code, stderr } = await site.cli("init", ...flags);
  expect([code, git(site.checkout, "status", "--short", "--ignored")]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
});

test("commands given as flags arrive as they were typed", async () => {
  const site = uninitializedRepository();
  const gates = ["! grep -r 'a: b' src # c", "[ -f x ]", "set -e\na\nb"];
  const agent = "my-agent --tools a,b {x}";
  await site.cli("init", ...gates.flatMap((gate) => ["--gate", gate]), "--agent", agent);
  expect(Object.values(site.config().gates)).toEqual(gates);
  expect(site.config().agents.mine.command).toBe(agent);
});

test("with one vendor it sets same_vendor, says so, and leaves a stray key alone", async () => {
  const site = uninitializedRepository(MAKE, { programs: ["claude", "codex"], env: { ANTHROPIC_API_KEY: "dummy" } });
  writeFiles(site.home, CLAUDE_LOGIN);
  const { stdout } = await site.cli("init");
  expect(stdout).toMatch(/claude.*on a subscription.*codex is not logged in.*share blind spots/s);
  expect(site.config().review).toMatchObject({ reviewers: ["opus", "sonnet"], same_vendor: true });
  expect(site.read("nightmill.yaml")).not.toContain("ANTHROPIC");
});

test("a second vendor reviews, and its key is named but not written", async () => {
  const site = uninitializedRepository(MAKE, { programs: ["claude", "codex"], env: { CODEX_API_KEY: "dummy" } });
  writeFiles(site.home, CLAUDE_LOGIN);
  expect((await site.cli("init")).stdout).toMatch(/codex, with CODEX_API_KEY: billed by use/);
  expect(site.config().review).toEqual({ zones: [], reviewers: ["gpt"] });
  expect(site.config().agents.gpt).toEqual({ cli: "codex", env: ["CODEX_API_KEY"] });
});

test("a night runs on the gates taken from CI, and what was left out is listed", async () => {
  const steps = ["cp README.md copy.txt", { uses: "some/linter@v1" }, 'grep -q . copy.txt\ntest "$WORD" = "it\'s"'];
  const site = uninitializedRepository({
    ".gitignore": "copy.txt\n",
    ...workflow({ check: { env: { WORD: "it's" }, steps } }),
  });
  site.env.PATH = process.env.PATH;
  const { stdout } = await site.cli("init", "--agent", join(site.marks, "builder.sh"), "--no-sandbox");
  for (const text of [stdout, site.read("nightmill.yaml")]) {
    expect(text).toContain("ci.yml, check, `some/linter`: is an action");
    expect(text).toContain("WARNING: NO GATE RUNS TESTS");
  }
  await site.cli("add", "Do it id:it");
  await site.run();
  expect(site.landed()).toEqual(["it"]);
});

test("--json gives the gates, what was left out, and a toolchain to install", async () => {
  const site = uninitializedRepository({
    ...node({ test: "vitest" }),
    ...workflow({ unit: { steps: ["npm test", "no-such-linter"] } }),
  });
  expect(await site.json("init")).toMatchObject({
    written: true,
    gates: { unit: expect.stringMatching(/^npm test -- .*--reporter=junit/) },
    proof: { unit: { tests: expect.stringContaining("{files}"), junit: ".nightmill-report" } },
    hasTests: true,
    leftOut: [{ job: "unit", what: "no-such-linter", reason: "no-such-linter is not installed here" }],
    warnings: [expect.stringContaining("npm is not installed")],
  });
  expect(await site.json("init")).toMatchObject({ written: false });
});
