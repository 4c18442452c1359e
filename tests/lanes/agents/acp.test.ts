import { join } from "node:path";
import { expect, test } from "vitest";
import { listIsolationGaps } from "../../../lanes/agents/index.ts";
import { createAgentFixture } from "./fixture.ts";

const createAcpFixture = (more = {}) =>
  createAgentFixture({ cli: "acp", command: `node '${join(import.meta.dirname, "acp-server.mjs")}'`, ...more });

test("a builder's tools are allowed, and a resumed run counts neither the replay nor the earlier cost", async () => {
  const { build, trees, log } = await createAcpFixture();
  const first = await build();
  expect(first).toMatchObject({ outcome: { kind: "finished" }, text: '{"tool":"allow_once"}', model: "small" });
  expect(first.usage).toEqual({ inputTokens: 100, cachedTokens: 900, outputTokens: 10, costUsd: 0.25, metered: true });
  const second = await build({ cwd: trees[1], resume: { session: first.session, prompt: "Repair it." } });
  expect(second.usage.costUsd).toBe(0.5);
  expect(log()).not.toContain("Replayed");
});

test("a reviewer's tools are refused", async () => {
  const { ask, agent } = await createAcpFixture({ model: "large" });
  expect(await ask()).toMatchObject({ answer: { tool: "reject_once" }, model: "large" });
  expect(listIsolationGaps(agent)).toHaveLength(2);
  expect(listIsolationGaps({ ...agent, command: "agy acp --model gemini" })).toHaveLength(2);
  expect(listIsolationGaps({ ...agent, command: "npx -y @google/gemini-cli@latest --acp" })).toEqual([]);
});

test.each([
  ["beside", 150, 50],
  ["within", 110, 10],
])("reasoning that a server counts %s the output is counted once", async (_, totalTokens, outputTokens) => {
  const usage = { inputTokens: 100, outputTokens: 10, thoughtTokens: 40, totalTokens };
  const { build } = await createAcpFixture();
  expect((await build({ env: { ENDING: JSON.stringify({ usage }) } })).usage).toMatchObject({ outputTokens });
});

test("a model that the server does not accept is misconfigured", async () => {
  expect((await (await createAcpFixture({ model: "huge" })).build()).outcome.kind).toBe("misconfigured");
});

test.each([
  [{ stopReason: "refusal" }, { kind: "failed" }],
  [{ stopReason: "out_of_credit" }, { kind: "failed", reason: expect.stringContaining("out_of_credit") }],
  [{ stopReason: null }, { kind: "failed" }],
  [{ onlyUpdate: { sessionUpdate: "account_suspended" } }, { kind: "unavailable" }],
  [{ exit: 3 }, { kind: "failed", reason: "The agent exited with 3" }],
  [{ error: { code: -32000, message: "Authentication required" } }, { kind: "needs-login" }],
  [{ error: { code: 429, message: "Rate limit exceeded. Try again later." } }, { kind: "unavailable" }],
  [
    { error: { code: -32603, message: "Individual quota reached. Resets in 146h14m2s." } },
    { kind: "out-of-quota", resetsAt: expect.any(Number) },
  ],
])("maps the server's response %j to an outcome", async (exit, outcome) => {
  const { build } = await createAcpFixture();
  expect((await build({ env: { ENDING: JSON.stringify(exit) } })).outcome).toMatchObject(outcome);
});
