import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { researchRule } from "../../../daemon/research/contract-rule.ts";
import { checkChange, listViolations } from "../../gates/contract/check-change.ts";
import { hasSandbox } from "../../lanes/sandbox/available.ts";
import { eventually } from "../../support/night.ts";
import { analyse, NULL, preregister, RULE, study } from "./study.ts";

const PATH = "research/q/preregistration.yaml";
const LAX = RULE.replace("0.05", "0.2");
const config = { research: { data: ["data"] } };
const checked = (before, change, options) => checkChange(before, change, { ...options, extraRule: researchRule });
const step = (name) => ({ research: { question: "q", step: name, round: 1 }, scope: [PATH, "**"] });

test.each([
  ["an edit by a task that names it in scope:", { [PATH]: LAX }, { scope: [PATH] }],
  ["its removal", { [PATH]: null }, {}],
  ["an edit by the analysis", { [PATH]: LAX }, step("analyse")],
  ["a second try of its own step", { [PATH]: LAX }, step("preregister")],
])("a landed preregistration refuses %s", async (_, change, task) => {
  expect(listViolations(await checked({ [PATH]: RULE }, change, { task }))).toEqual([`sealed ${PATH}`]);
});

test("no other task writes a preregistration or a result first", async () => {
  const change = { [PATH]: RULE, "research/q/result-1.txt": "class: SUPPORTED" };
  const verdict = await checked({ "a.txt": "a" }, change, { config, task: step("analyse") });
  expect(listViolations(verdict)).toEqual([`sealed ${PATH}`, "sealed research/q/result-1.txt"]);
  expect((await checked({ "a.txt": "a" }, change)).passed).toBe(true);
});

test.each([
  [RULE.replace("0.5", "-1"), "smallest_effect must be a number above zero"],
  [RULE.replace("increase", "any"), "direction must be `increase` or `decrease`"],
  [RULE.replace(/checks:.*/s, "checks: {}"), "checks needs at least one"],
  [`${RULE}exclude: outliers\n`, '"exclude"'],
  ["alpha: [", "is not YAML"],
])("an invalid preregistration is refused with its problem (%#)", async (text, problem) => {
  const verdict = await checked({ "a.txt": "a" }, { [PATH]: text }, { config, task: step("preregister") });
  expect(verdict.evidence).toContain(problem);
});

describe.skipIf(!hasSandbox)("in a night", () => {
  test("`nightmill check` tells a builder of an invalid rule, and of a sealed one", async () => {
    const check = "nightmill check >> $MARKS/told 2>&1";
    const site = study({
      builders: {
        "q.preregister": `${preregister(RULE.replace("0.05", "5"))}\n${check}\n${preregister()}`,
        "q.analyse-1": `${analyse()}\n${preregister(LAX)}\n${check}\n${preregister()}`,
      },
    });
    await site.run();
    expect(site.mark("told")).toMatch(/alpha must be a number.*preregistration.yaml is a research record/s);
    expect((await site.question()).preregistration.hash).toBe(createHash("sha256").update(RULE).digest("hex"));
  });

  test.each([
    ["a builder", {}],
    ["the owner", { [PATH]: RULE }],
  ])("a rule by %s that is edited on the branch is not measured by, even with the ledger gone", async (_, files) => {
    const site = study({ data: NULL, files });
    site.setBuilders({ "q.preregister": `test -e ${PATH} && exit\n${preregister()}`, "*": analyse() });
    await site.run();
    site.pushElsewhere({ [PATH]: LAX }, "Loosen the rule");
    await site.cli("verdict", "q", "reopen");
    site.loseLedger();
    await site.run();
    expect(await site.question()).toMatchObject({
      stage: "held",
      reason: expect.stringContaining("no longer as it was preregistered"),
      preregistration: { alpha: 0.05 },
      runs: [{ number: 1 }],
    });
    expect(site.prompts("q.analyse-1")).toHaveLength(1);
  });

  test("a rule that is edited during the run classifies nothing", async () => {
    const wait = 'touch MARKS/began; while [ ! -e MARKS/go ]; do sleep 0.02; done; cat "$NIGHTMILL_DATA/outcome.json"';
    const site = study();
    site.setBuilders({ "q.preregister": preregister(), "*": analyse(wait.replaceAll("MARKS", site.marks)) });
    const { ended } = site.spawn("run", "--until-idle");
    await eventually(() => site.hasMark("began"));
    site.pushElsewhere({ [PATH]: LAX }, "Loosen the rule");
    site.setMark("go");
    await ended;
    expect(await site.question()).toMatchObject({ stage: "held", class: null, runs: [{ outcome: "passed" }] });
  });
});
