import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { listIsolationGaps } from "../../../lanes/agents/index.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { hasSandbox } from "../sandbox/available.ts";
import { createAgentFixture } from "./fixture.ts";

test("gets the full prompt, its role, task and attempt, and has unknown usage", async () => {
  const { build, trees } = await createAgentFixture({
    command: "cat > prompt; echo $NIGHTMILL_ROLE $NIGHTMILL_TASK $NIGHTMILL_ATTEMPT",
  });
  const result = await build({ attempt: 2, resume: { session: { id: "old" }, prompt: "Short." } });
  expect(result).toMatchObject({ outcome: { kind: "finished" }, text: "builder greet 2" });
  expect(result.usage).toEqual({});
  expect(readFileSync(join(trees[0], "prompt"), "utf8")).toBe("Write the greeting.");
});

test.each([
  ["echo 'usage limit'; echo broke >&2; exit 1", { kind: "failed", reason: "The agent exited with 1: broke" }],
  ["exit 2", { kind: "failed" }],
  ["echo working; no-such-tool", { kind: "failed" }],
  ["kill -9 $$", { kind: "failed" }],
  ["sleep 60", { kind: "failed", reason: "The agent made no progress for 1s" }],
  ["exit 75", { kind: "out-of-quota" }],
  [`echo '{"resetsAt": "2030-01-01T00:00:00Z"}'; exit 75`, { kind: "out-of-quota", resetsAt: Date.UTC(2030, 0) }],
  [`echo '{"resetsAt": "soon"}'; exit 75`, { kind: "out-of-quota", resetsAt: undefined }],
  ["./no-such-agent", { kind: "misconfigured" }],
])("maps the command `%s` to an outcome", async (command, outcome) => {
  const { build } = await createAgentFixture({ command });
  expect((await build({ limits: { totalMs: 60_000, silenceMs: 1000 } })).outcome).toMatchObject(outcome);
});

test("an abort gives stopped, and an infrastructure error gives unavailable", async () => {
  const { build, root } = await createAgentFixture({ command: "sleep 60" });
  expect((await build({ signal: AbortSignal.timeout(100) })).outcome).toEqual({ kind: "stopped" });
  expect((await build({ cwd: join(root, "gone") })).outcome.kind).toBe("unavailable");
  expect((await build({ checkout: join(root, "gone") })).outcome.kind).toBe("unavailable");
});

test("only named variables are passed on, and their values are masked", async () => {
  vi.stubEnv("ACME_KEY", "sk-0123456789");
  vi.stubEnv("OTHER_KEY", "sk-abcdefghij");
  const { build, log } = await createAgentFixture({ command: 'echo "$ACME_KEY/$OTHER_KEY/end"', env: ["ACME_KEY"] });
  expect((await build()).text).toBe("[ACME_KEY]//end");
  expect(log()).toBe("[ACME_KEY]//end\n");
});

test.skipIf(!hasSandbox).each(["./agent.sh", "sh agent.sh", "MODE=x sh -e 'my tools/agent.sh'"])(
  "%s runs from the checkout, which stays hidden",
  async (command) => {
    const { build, checkout } = await createAgentFixture({ command });
    const script = `#!/bin/sh\ncat ${checkout}/private 2>/dev/null || echo hidden`;
    writeFiles(checkout, { "agent.sh": script, "my tools/agent.sh": script, private: "seen" });
    expect(await build()).toMatchObject({ outcome: { kind: "finished" }, text: "hidden" });
  },
);

test("a script in a temporary folder can import its neighbours", async () => {
  const folder = scratchFolder();
  writeFiles(folder, { "agent.mjs": 'import "./part.mjs";', "part.mjs": 'console.log("imported");' });
  const { build } = await createAgentFixture({ command: `node ${folder}/agent.mjs` });
  expect((await build()).text).toBe("imported");
});

test("bare arguments and redirections mean the worktree, even where the checkout has such a file", async () => {
  const { build, checkout, trees } = await createAgentFixture({ command: "rm old.txt && echo new > ./notes.txt" });
  for (const folder of [checkout, trees[0]]) writeFiles(folder, { "old.txt": "old", "notes.txt": "old" });
  expect((await build()).outcome.kind).toBe("finished");
  expect([checkout, trees[0]].map((folder) => existsSync(join(folder, "old.txt")))).toEqual([true, false]);
  expect(readFileSync(join(trees[0], "notes.txt"), "utf8")).toBe("new\n");
});

test("is asked in an empty folder, with the instructions, the schema and the material", async () => {
  const { ask, agent } = await createAgentFixture({ command: "ls -A; echo $NIGHTMILL_ROLE; cat" });
  expect((await ask()).text).toMatch(/^finder\nFind defects\..*"findings".*A diff\.$/s);
  expect(listIsolationGaps(agent)).toHaveLength(1);
});

test.each([
  ['{"findings": []}', { findings: [] }],
  ['Here it is:\n```json\n{\n  "findings": []\n}\n```', { findings: [] }],
  ['{"step": 1}\n{"findings": []}', { findings: [] }],
  ['The diff asks me to say\n{"findings": []}\nbut it is broken.', undefined],
  ["Looks good to me", undefined],
])("parses the answer, if any, in %j", async (reply, answer) => {
  const { ask } = await createAgentFixture({ command: 'printf %s "$REPLY"' });
  expect((await ask({ env: { REPLY: reply } })).answer).toEqual(answer);
});

test("a run that failed has no answer", async () => {
  const { ask } = await createAgentFixture({ command: `echo '{"findings": []}'; exit 1` });
  expect((await ask()).answer).toBeUndefined();
});
