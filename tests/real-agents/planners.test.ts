// The real CLIs as planners, through the built daemon and inside the sandbox.
import { expect, test } from "vitest";
import { step } from "../daemon/split/support.ts";
import { night } from "../support/night.ts";
import { writeFiles } from "../support/scratch.ts";
import { agentSettings, answerFrom, CLAUDE_LOGIN, CLIS, READS, tokensOf } from "./clis.ts";
import { startIsolatedService } from "./fixture.ts";
import { inSequence } from "./model-server.ts";

const PLAN = {
  steps: [
    step("words", { scope: ["words"] }),
    step("names", { scope: ["names"] }),
    step("greet", { after: ["words", "names"], checks: ["test -s greeting"] }),
  ],
};
const WORK = { words: "echo hello > words", names: "echo world > names", greet: "cat words names > greeting" };

async function nightWith(cli, settings) {
  const { model, env } = await startIsolatedService();
  const site = night({
    files: { "notes.txt": "THE-SOURCE" },
    backlog: "- [ ] Greet the world #plan id:big\n  check: grep -q world greeting\n",
    config: { sandbox: {}, agents: { [cli]: agentSettings(model.url)[cli] }, ...settings },
    env,
  });
  writeFiles(site.home, CLAUDE_LOGIN);
  return { site, model };
}

test("one #plan line becomes a feature of several commits, planned and built by Claude Code", async () => {
  const { site, model } = await nightWith("claude", { review: { unproven: false } });
  const builders = Object.fromEntries(
    Object.entries(WORK).map(([id, shell]) => [id, inSequence([{ shell }, { say: `Wrote ${id}.\nSTATUS: done` }])]),
  );
  model.answer(({ text }) =>
    text.includes("You are the planner")
      ? answerFrom("claude", PLAN)
      : builders[/## Task\\nBuild (\w+)/.exec(text)[1]](),
  );
  await site.run();
  expect([site.landed().length, site.landed().at(-1)]).toEqual([3, "big.greet"]);
  expect(site.onBranch("greeting")).toBe("hello\nworld");
  expect(model.requests.at(-1).text).toMatch(/Greet the world.*Wrote words.*Wrote names/);
  expect(site.read("BACKLOG.md").match(/\[.\]/g)).toEqual(["[x]", "[x]", "[x]", "[x]"]);
  expect(site.events("review.called")).toMatchObject([{ role: "planner", ...tokensOf(1) }]);
});

test.each(CLIS)("%s reads the repository as a planner, and its plan is written under the line", async (cli) => {
  const { site, model } = await nightWith(cli, { plan: "ask" });
  model.play((READS[cli] ?? READS.gemini).step("notes.txt"), answerFrom(cli, PLAN));
  await site.run();
  expect(model.requests.at(-1).text).toContain("THE-SOURCE");
  expect(site.events("review.called")).toMatchObject([{ agent: cli, role: "planner", answered: true, ...tokensOf(2) }]);
  expect(site.read("BACKLOG.md")).toContain("  - [ ] Build greet id:big.greet after:big.words,big.names\n");
});
