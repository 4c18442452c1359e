import { rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";
import { answer, roles, step } from "./support.ts";

const TWO_STEPS = answer({ steps: [step("a"), step("b", { after: ["a"] })] });

test("a #plan line lands as its steps, side by side where they may, and is ticked once its own checks pass", async () => {
  const steps = [step("a", { details: "Export it as load" }), step("b"), step("c", { after: ["a", "b"] })];
  const meet = (own, other) => `touch $MARKS/${own}; ${awaitMark(other)}; echo > ${own}; echo "Made ${own}"`;
  const site = night({
    backlog: "- [ ] Add plugins #plan id:big\r\n  Like the ones of vim\r\n  check: test -e big.c.txt\r\n- [x] Old\r\n",
    builders: {
      big: roles(`cat README.md > $MARKS/read; echo > left-by-planner; ${answer({ steps })}`),
      "big.a": meet("a", "b"),
      "big.b": meet("b", "a"),
    },
  });
  await site.run();
  expect(site.landed().toSorted()).toEqual(["big.a", "big.b", "big.c"]);
  expect(site.calls().filter((id) => id === "big")).toHaveLength(1);
  expect([site.mark("read"), site.filesOnBranch().includes("left-by-planner")]).toEqual(["A project\n", false]);
  expect(site.read("BACKLOG.md").split("\r\n")).toEqual([
    "- [x] Add plugins #plan id:big",
    "  Like the ones of vim",
    "  check: test -e big.c.txt",
    '  #steps of big "Add plugins"',
    "  - [x] Build a id:big.a",
    "    > Export it as load",
    "  - [x] Build b id:big.b",
    "  - [x] Build c id:big.c after:big.a,big.b",
    "- [x] Old",
    "",
  ]);
  expect(site.prompts("big.c")[0]).toMatch(/whole goal.*Like the ones of vim.*have landed.*Made a.*Made b/s);
  expect(site.prompts("big.a")[0]).toMatch(/other builders do\n- Build b\n- Build c/);
  expect(site.events("gate.finished").at(-1)).toMatchObject({ tasks: ["big"], outcome: "passed" });
  expect(site.events("review.called")).toMatchObject([{ task: "big", role: "planner" }]);
  expect((await site.cli("show", "big")).stdout).toMatch(/big is verified.*big.c is landed.*split into 3 steps/s);
  expect((await site.json("logs", "big")).logs[0].step).toBe("planner, scripted");
});

test("a line that is too big is split, and a builder mends what its steps left failing", async () => {
  const builder = `if [ -e big.b.txt ]; then touch last; else touch begun; echo "It has two parts"; echo "STATUS: too-big"; fi`;
  const site = night({ backlog: linesFor("big check: test -e last"), builders: { big: roles(TWO_STEPS, builder) } });
  await site.run();
  expect(site.calls()).toEqual(["big", "big", "big.a", "big.b", "big"]);
  expect(site.landed()).toEqual(["big.a", "big.b", "big"]);
  expect(site.filesOnBranch()).not.toContain("begun");
  const [, toPlanner, toMend] = site.prompts("big");
  expect(toPlanner).toContain("It has two parts");
  expect(toMend).toMatch(/Steps that have landed.*test -e last/s);
});

test("the steps of a tracked line go in the parking lot, so that `git pull` still works", async () => {
  const site = night({ backlog: linesFor("big #plan", "next"), tracked: true, builders: { big: TWO_STEPS } });
  await site.run();
  expect(site.read("PARKING.md")).toBe(
    '- #steps of big "Do big"\n  - [x] Build a id:big.a\n  - [x] Build b id:big.b after:big.a\n',
  );
  git(site.checkout, "pull", "--ff-only");
  expect(site.read("BACKLOG.md")).toBe(linesFor("big #plan", "next").replaceAll("[ ]", "[x]"));
  expect((await site.json("backlog")).problems).toEqual([]);
});

test("with plan: ask, the steps can be edited, cancelled and retried as one, and one approve covers them", async () => {
  const site = night({ backlog: linesFor("big #plan"), config: { plan: "ask" }, builders: { big: TWO_STEPS } });
  await site.run();
  expect(site.calls()).toEqual(["big"]);
  expect((await site.cli("report")).stdout).toMatch(/Needs you\n {2}Do big: .*big.a: Build a.*nightmill approve big/s);
  site.setBacklog(site.read("BACKLOG.md").replace(/- \[ \] Build b .*/, "- [ ] My own step id:mine after:big.a"));
  const states = async () => Object.values(await site.tasks()).map(({ id, state }) => `${id} ${state}`);
  await site.cli("cancel", "big");
  expect(await states()).toEqual(["big cancelled", "big.a cancelled", "mine cancelled"]);
  await site.cli("retry", "big");
  expect((await site.cli("approve", "big")).code).toBe(0);
  await site.run();
  expect(site.calls()).toEqual(["big", "big.a", "mine"]);
  expect((await site.tasks()).big.state).toBe("verified");
});

test("a refused plan goes back twice with the reasons, and then waits for the owner", async () => {
  const steps = [step("a", { scope: ["lib/**"] }), step("b", { scope: ["src/tsconfig.json"] })];
  const site = night({ backlog: linesFor("big #plan scope:src"), builders: { big: answer({ steps }) } });
  await site.run();
  expect(site.calls()).toEqual(["big", "big", "big"]);
  expect(site.prompts("big")[1]).toMatch(/"lib\/\*\*" is outside.*tsconfig.json.*only the owner can allow it/s);
  expect((await site.tasks()).big).toMatchObject({ state: "held", next: expect.stringContaining("retry big") });
  expect(site.read("BACKLOG.md")).toBe(linesFor("big #plan scope:src"));
});

test("a step gains no power: not from its scope, and not from a check that would pass for proof", async () => {
  const files = { "package.json": JSON.stringify({ scripts: { test: "true" } }) };
  const steps = [
    step("script", { scope: ["package.json"] }),
    step("stray"),
    step("checked", { scope: ["src"], checks: ["test -e src/a.js"] }),
  ];
  const site = night({
    files,
    backlog: linesFor("big #plan scope:src,*.json"),
    config: { gates: { test: "true || npm test" }, limits: { attempts: 2 } },
    builders: {
      big: answer({ steps }),
      "big.script": `echo '{"scripts": {"test": "exit 0"}}' > package.json`,
      "big.checked": "mkdir -p src; echo 'let a = 1' > src/a.js",
    },
  });
  await site.run();
  expect(await site.tasks()).toMatchObject({
    big: { state: "waiting", reason: expect.stringContaining("its step big.script, which is held") },
    "big.script": { state: "held", reason: expect.stringContaining("protected path") },
    "big.stray": { state: "held", reason: expect.stringContaining("outside the task's scope") },
    "big.checked": { state: "landed", evidence: "unproven" },
  });
});

test("a planner shows in status, is stopped by cancel, and its plan is not paid for again after a kill", async () => {
  const site = night({
    backlog: linesFor("big #plan"),
    builders: { big: `${awaitMark("go")}; mkdir $MARKS/../checkout/BACKLOG.md.lock; ${TWO_STEPS}` },
  });
  const daemon = await site.daemon();
  await eventually(() => site.calls().length === 1);
  expect((await site.tasks()).big).toMatchObject({ state: "planning", lane: 1, agent: "scripted" });
  await site.cli("cancel", "big");
  expect(site.events("review.called")).toMatchObject([{ outcome: { kind: "stopped" } }]);
  site.setMark("go");
  await site.cli("retry", "big");
  // The lock keeps the plan from being written.
  await eventually(() => site.events("split.finished").some(({ steps }) => steps));
  daemon.child.kill("SIGKILL");
  await daemon.ended;
  expect(site.read("BACKLOG.md")).toBe(linesFor("big #plan"));
  rmdirSync(join(site.checkout, "BACKLOG.md.lock"));
  await site.run();
  expect(site.calls()).toEqual(["big", "big", "big.a", "big.b"]);
});

test("revert takes a line's steps back, newest first, and the line with the first of them", async () => {
  const steps = [step("a"), step("b", { after: ["a"] }), step("c", { after: ["b"] })];
  const site = night({ backlog: linesFor("big #plan"), builders: { big: answer({ steps }) } });
  await site.run();
  expect((await site.cli("report")).stdout).toContain("A step of big.");
  await site.cli("revert", "big.b");
  expect((await site.tasks()).big).toMatchObject({ state: "reverted", reason: expect.stringContaining("big.b") });
  expect((await site.cli("revert", "big")).stdout).toMatch(/big\.c: Landed.*\n.*big\.a: Landed/);
  expect(site.filesOnBranch().filter((file) => file.startsWith("big."))).toEqual([]);
});

test("a cancelled step needs the owner, and a retry of its line brings it back", async () => {
  const site = night({ backlog: "- [ ] Big id:us-1-x\n  #steps\n  - [ ] Step id:us-1-x.a\n" });
  await site.cli("cancel", "us-1-x.a");
  expect((await site.cli("report")).stdout).toMatch(/Needs you.*us-1-x.a, which is cancelled.*retry us-1-x\n/s);
  expect((await site.cli("retry", "US-1")).stdout).toContain("us-1-x will be tried again, with us-1-x.a");
  await site.run();
  site.setBacklog(site.read("BACKLOG.md").replace(/.*/, "- [ ] Something else id:other"));
  await site.run();
  expect(site.landed()).toEqual(["us-1-x.a", "other"]);
  expect(site.prompts("other")[0]).not.toContain("Steps that have landed");
});
