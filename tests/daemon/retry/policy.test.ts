import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { named } from "../host/agents.ts";

test("the same diff failing the same way escalates at once, and is held when no tier is left", async () => {
  const agents = { small: named("small"), middle: named("middle"), big: named("big") };
  const config = { agents, tiers: { T1: ["small"], T2: ["middle"], T3: ["big"] }, limits: { attempts: 9 } };
  const site = night({ backlog: linesFor("a [T1]\n  check: false"), config });
  await site.run();
  expect([site.mark("agents"), (await site.tasks()).a.state]).toEqual(["small\nsmall\nmiddle\nbig\n", "held"]);
});

test("a builder's question holds the task at no cost, and `retry --note` carries the answer back", async () => {
  const site = night({
    backlog: linesFor("a"),
    builders: { a: "if grep -q Blue $PROMPT; then touch blue; else echo 'QUESTION: Which colour?'; fi" },
  });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({
    state: "held",
    attempts: 0,
    reason: "Which colour?",
    next: expect.stringContaining("--note"),
  });
  await site.cli("retry", "a", "--note", "Blue");
  await site.run();
  expect(site.filesOnBranch()).toContain("blue");
});
