import { describe, expect, test } from "vitest";
import { hasSandbox } from "../../lanes/sandbox/available.ts";
import { eventually } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";
import { analyse, KILL, NULL, RULE, SUPPORTED, study } from "./study.ts";

const refusal = (code, text) => ({ code, stderr: expect.stringContaining(text) });

describe.skipIf(!hasSandbox)("verdicts", () => {
  test("a class closes nothing, and a confirmed KILL is final even with the ledger gone", async () => {
    const site = study({ data: KILL });
    expect(await site.cli("verdict", "q", "confirm")).toMatchObject(refusal(1, "no result to confirm"));
    expect(await site.cli("verdict", "q", "confrim")).toMatchObject(refusal(2, 'Did you mean "confirm"?'));
    await site.run();
    expect(await site.question()).toMatchObject({ stage: "classified", next: "nightmill verdict q confirm" });
    expect(site.read("RESEARCH.md")).toContain("- [ ]");
    await site.cli("verdict", "q", "confirm");
    expect(site.read("RESEARCH.md")).toContain("- [x]");

    const head = site.head();
    site.collect(SUPPORTED);
    site.loseLedger();
    writeFiles(site.checkout, { "RESEARCH.md": site.read("RESEARCH.md").replace("[x]", "[ ]") });
    expect(await site.cli("verdict", "q", "reopen")).toMatchObject(refusal(1, "never reopened"));
    await site.run();
    site.setQuestions(["q"]);
    expect(await site.cli("verdict", "q", "revise")).toMatchObject(refusal(1, "never reopened"));
    expect(await site.question()).toMatchObject({ stage: "closed", class: "KILL", runs: [{ number: 1 }] });
    expect([site.head(), site.calls()]).toEqual([head, ["q.preregister", "q.analyse-1"]]);
  });

  test("approving a NULL's parked line has a running daemon measure again, by the same rule", async () => {
    const site = study({ data: NULL });
    await site.daemon();
    await eventually(() => site.landed().includes("q.measure-1"));
    const before = await site.question();
    const parked = Object.values(await site.tasks()).find(({ title }) => title.startsWith("Reopen"));
    expect(parked.title).toContain(`n = ${before.requiredN}`);
    site.collect(SUPPORTED);
    await site.cli("approve", parked.id);
    await eventually(() => site.landed().includes("q.measure-2"));
    const { preregistration } = before;
    expect(await site.question()).toMatchObject({ class: "SUPPORTED", round: 2, preregistration, runs: [{}, {}] });
    expect(site.read("PARKING.md")).toContain("- [x] Reopen");
    expect(site.calls()).toEqual(["q.preregister", "q.analyse-1"]);
  });

  test("a suspected bug cannot be confirmed, and `revise` hands the analysis back with the owner's note", async () => {
    const site = study({
      files: { "research/q/preregistration.yaml": RULE },
      builders: { "q.preregister": "true", "q.analyse-1": analyse("echo done") },
    });
    await site.run();
    expect(await site.cli("verdict", "q", "confirm")).toMatchObject(refusal(1, "suspected bug"));
    await site.cli("verdict", "q", "revise", "--note", "Print\nthe result");
    await site.run();
    expect(site.prompts("q.analyse-2")[0]).toContain("revised: Print the result");
    expect(await site.question()).toMatchObject({ class: "SUPPORTED", runs: [{}, {}] });
  });

  test("research runs on its own agents, and within its quota however many lanes are free", async () => {
    const agents = {
      cheap: { command: "false" },
      spent: { command: "exit 75" },
      best: { command: "$MARKS/builder.sh" },
    };
    const site = study({
      questions: ["a", "b", "c"],
      config: { lanes: 3, agents, tiers: { T3: ["cheap"] }, research: { data: ["$DATA"], agents: ["spent", "best"] } },
    });
    await site.run();
    const { questions } = await site.json("verdict");
    expect(questions.map(({ stage }) => stage)).toEqual(["classified", "classified", "preregistering"]);
    expect(questions[2]).toMatchObject({ reason: "Research has used its quota of 2 in 24 hours", runs: [] });
    await site.cli("verdict", "c", "drop");
    expect(await site.question("c")).toMatchObject({ stage: "closed", class: null });
  });
});
