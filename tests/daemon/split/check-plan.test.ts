import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { writePlan } from "../../../backlog/markdown/write-plan.ts";
import { checkPlan } from "../../../daemon/split/check-plan.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { step } from "./support.ts";

const RULES = {
  stepsMax: 3,
  stem: "big",
  tier: "T1",
  proposed: false,
  isTaken: (id) => id === "big.old",
  judgeScope: async (scope) => ({ scope, faults: [] }),
};
const check = (...steps) => checkPlan({ answer: { steps } }, "opus", RULES);

test.each([
  ["no steps", []],
  ["may have 3", [1, 2, 3, 4].map((id) => step(id))],
  ["Two steps have the id", [step("a"), step("a")]],
  ["not in the plan", [step("a", { after: ["b"] })]],
  ["circular", [step("a", { after: ["b"] }), step("b", { after: ["a"] })]],
  ['key: "run"', [step("a", { run: "make" })]],
  ['key: "tier"', [step("a", { tier: "T3" })]],
  ["checks cannot be written", [step("a", { checks: ["true\n  run: make"] })]],
  ["checks cannot be written", [step("a", { checks: ["true #verify"] })]],
  ["scope cannot be written", [step("a", { scope: ["src,nightmill.yaml"] })]],
  ["not a path inside", [step("a", { scope: ["../other"] })]],
  ["no title", [step("a", { title: " " })]],
  ["longer than", [step("a", { details: "x".repeat(5000) })]],
])("a plan is refused: %s", async (reason, steps) => {
  expect((await check(...steps)).refusal.reason).toContain(reason);
});

test("steps get the line's tier and ids that no task has had, and may leave out what is empty", async () => {
  expect((await check({ id: "old", title: "One" }, { id: 2, title: "Two", after: ["old"] })).steps).toMatchObject([
    { id: "big.old-2", tier: "T1" },
    { id: "big.2", after: ["big.old-2"], scope: [], checks: [] },
  ]);
});

test("a step keeps its name when its id is taken, and a reused id gives its steps valid ones", async () => {
  const rules = { ...RULES, stem: "big@2", isTaken: (id) => id === "big-2.a" };
  expect((await checkPlan({ answer: { steps: [step("a")] } }, "opus", rules)).steps[0].id).toBe("big-2.a-2");
});

test("a step's words close no issue and skip no CI", async () => {
  const [{ details }] = (await check(step("a", { details: "Fixes #12 [skip ci]" }))).steps;
  expect(details).toBe("Fixes (#12) (skip ci)");
});

test("whatever a step's title and details say, it is read back as one plain step, in the same words", async () => {
  const words = [
    "run: make",
    "check: true",
    "#verify",
    "#steps",
    "- #steps of x",
    "scope:ci.yml",
    "id:x",
    "⚙T3",
    "p:0",
  ];
  const marks = [
    "\n",
    "\r",
    " ",
    "`",
    '"',
    "```",
    "<!--",
    "- [ ] x",
    "(depends on #T2)",
    "~~",
    "\u2028",
    "=======",
    "a",
    "&#58;",
  ];
  const text = fc.array(fc.constantFrom(...words, ...marks), { maxLength: 8 }).map((parts) => parts.join(" "));
  const file = join(scratchFolder(), "BACKLOG.md");
  const property = fc.asyncProperty(text, text, async (title, details) => {
    writeFileSync(file, "- [ ] Big id:big\n- [ ] Next #T2\n");
    const { steps } = await check(step("a", { title: `Do ${title}`, details }));
    expect(writePlan(file, { stepsOf: { id: "big", title: "Big" }, tasks: steps })).toBe(true);
    const { tasks, problems } = parseTaskFile(readFileSync(file, "utf8"));
    const plain = { id: "big.a", stepOf: "big", tier: "T1", priority: 5, verify: false, scope: [], checks: [] };
    expect([tasks.length, tasks[1], tasks[1].run, problems]).toMatchObject([3, plain, undefined, []]);
    expect(tasks[1].title).toBe(steps[0].title);
    expect(tasks[1].details.split(/\s+/)).toEqual(steps[0].details.trim().split(/\s+/));
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: 200 });
});
