// transcripts/ holds trimmed output of the real CLIs against a scripted service: a heading line, then its events.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";
import { createAgentFixture } from "./fixture.ts";

function readTranscript(cli, name) {
  const cases = readFileSync(join(import.meta.dirname, "transcripts", `${cli}.jsonl`), "utf8").split(/^(?=\{"case")/m);
  const [heading, ...events] = cases
    .find((text) => text.startsWith(`{"case":"${name}"`))
    .trim()
    .split("\n");
  return { ...JSON.parse(heading), events };
}

/** An agent whose program prints the events, and then exits or does `after`. */
function createReplayFixture(cli, { events, stderr = "", exit = 0, after = `exit ${exit}` }) {
  const folder = scratchFolder();
  const script = `#!/bin/sh\ncd ${folder}; cat events; cat stderr >&2; ${after}`;
  writeFiles(folder, { events: `${events.join("\n")}\n`, stderr, cli: script });
  return createAgentFixture({ cli, command: join(folder, "cli") });
}

const OUTCOMES = {
  claude: {
    success: "finished",
    "usage-limit": "out-of-quota",
    credit: "out-of-quota",
    "usage-limit-apikey": "unavailable",
    429: "unavailable",
    529: "unavailable",
    401: "needs-login",
    "no-login": "needs-login",
    "unknown-model": "misconfigured",
    "limit-turns": "failed",
    "kill-int": "failed",
    "resume-unknown": "failed",
  },
  codex: {
    success: "finished",
    "usage-limit-weekly": "out-of-quota",
    credit: "out-of-quota",
    429: "unavailable",
    500: "unavailable",
    401: "needs-login",
    "unknown-model": "misconfigured",
  },
  gemini: {
    success: "finished",
    "usage-limit": "out-of-quota",
    "daily-quota": "out-of-quota",
    429: "unavailable",
    401: "needs-login",
    "unknown-model": "misconfigured",
    "limit-loop": "failed",
  },
};

describe.each(Object.keys(OUTCOMES))("%s", (cli) => {
  const { events } = readTranscript(cli, "success");
  const limits = { totalMs: 60_000, silenceMs: 1000 };

  test.each(Object.entries(OUTCOMES[cli]))("%s is %s", async (name, kind) => {
    const { build } = await createReplayFixture(cli, readTranscript(cli, name));
    expect((await build()).outcome.kind).toBe(kind);
  });

  test("logs its work in the common format, and skips unknown events", async () => {
    const { build, log } = await createReplayFixture(cli, {
      events: ['{"type":"novelty"}', "null", "Update available", ...events],
    });
    expect(await build()).toMatchObject({ text: "All done.", usage: { cachedTokens: 600, outputTokens: 150 } });
    expect(log()).toMatch(/^> \w+ .*git add -A.*\n {2}\| committed\nAll done\.\n$/m);
  });

  test("ignores a usage limit that is only mentioned in a tool's output or the model's text", async () => {
    const alarm = "You’ve hit your usage limit. TerminalQuotaError: 429, status 401";
    const alarming = events.map((event) => event.replace(/"committed|done\./, (found) => `${found} ${alarm}`));
    const { build } = await createReplayFixture(cli, { events: alarming, stderr: alarm });
    expect((await build()).outcome).toEqual({ kind: "finished" });
  });

  test("exit 0 without a result is a failure of unknown cost", async () => {
    const { outcome, usage } = await (await createReplayFixture(cli, { events: events.slice(0, -1) })).build();
    expect(outcome).toEqual({ kind: "failed", reason: "The agent exited without a result" });
    expect([usage.inputTokens, usage.costUsd]).toEqual([undefined, undefined]);
  });

  test("silence during a tool call is a failure, and between tool calls means the service is unavailable", async () => {
    const toolAt = events.findIndex((event) => event.includes("git add"));
    const silentAfter = async (count) => {
      const { build } = await createReplayFixture(cli, { events: events.slice(0, count), after: "sleep 60" });
      return (await build({ limits })).outcome.kind;
    };
    expect([await silentAfter(toolAt + 1), await silentAfter(toolAt + 2)]).toEqual(["failed", "unavailable"]);
  });

  test("a CLI that refuses an option is misconfigured", async () => {
    const { build } = await createReplayFixture(cli, {
      events: [],
      stderr: "error: unknown option\n\nTry --help",
      exit: 2,
    });
    expect((await build()).outcome).toEqual({
      kind: "misconfigured",
      reason: "The agent exited with 2: error: unknown option",
    });
  });
});

test("endless retries do not count as progress", async () => {
  const [init, retry] = readTranscript("claude", "429").events;
  const { build } = await createReplayFixture("claude", {
    events: [init],
    after: `while sleep 0.1; do echo '${retry}'; done`,
  });
  expect((await build({ limits: { totalMs: 600_000, silenceMs: 1000 } })).outcome.kind).toBe("unavailable");
});

test("Claude Code's heartbeats during a tool call do not count as progress", async () => {
  const { events } = readTranscript("claude", "success");
  const { build } = await createReplayFixture("claude", {
    events: events.slice(0, events.findIndex((event) => event.includes("git add")) + 1),
    after: `while sleep 0.3; do echo '{"type":"tool_progress"}'; done`,
  });
  const { outcome } = await build({ limits: { totalMs: 600_000, silenceMs: 2000 } });
  expect(outcome).toEqual({ kind: "failed", reason: "The agent made no progress for 2s" });
});

test.each([
  ["claude", { type: "result", subtype: "deferred", is_error: false }],
  ["claude", { type: "result", subtype: "success", ok: false }],
  ["claude", { type: "result", subtype: "success", is_error: false, terminal_reason: "paused_for_payment" }],
  ["codex", { type: "turn.suspended", usage: {} }],
  ["gemini", { type: "result", status: "postponed" }],
  ["gemini", { type: "error", severity: "error", message: "Blocked" }, { type: "result", status: "success" }],
])("%s ending in %j is no success", async (cli, ...ending) => {
  const events = [...readTranscript(cli, "success").events.slice(0, -1), ...ending.map((each) => JSON.stringify(each))];
  expect((await (await createReplayFixture(cli, { events })).build()).outcome.kind).toBe("failed");
});

test("quota resets are reported as absolute times", async () => {
  const resetOf = async (cli, name) =>
    (await (await createReplayFixture(cli, readTranscript(cli, name))).build()).outcome.resetsAt;
  expect(await resetOf("claude", "usage-limit")).toBe(1798878668_000);
  expect(await resetOf("codex", "usage-limit-weekly")).toBe(new Date(2027, 0, 5, 19, 54).getTime());
  const before = Date.now();
  const readAt = (await resetOf("gemini", "usage-limit")) - 16_100_000;
  expect(readAt).toBeGreaterThanOrEqual(before);
  expect(readAt).toBeLessThanOrEqual(Date.now());
});

test("Claude's utilisation is read from a run that succeeds", async () => {
  const { quota, usage } = await (
    await createReplayFixture("claude", readTranscript("claude", "usage-warning"))
  ).build();
  expect(quota.windows).toMatchObject([
    { weekly: false, used: 0.92 },
    { weekly: true, used: 0.4, resetsAt: 1799178668_000 },
  ]);
  expect(usage.metered).toBe(false);
});

test("running totals are not counted twice", async () => {
  const resumed = async (cli, session) => {
    const { build } = await createReplayFixture(cli, readTranscript(cli, "resume-same"));
    return (await build({ resume: { session, prompt: "Repair it." } })).usage;
  };
  expect(await resumed("claude", { id: "earlier" })).toMatchObject({ inputTokens: 1000, costUsd: 0.00504 });
  const carried = { input_tokens: 1000, cached_input_tokens: 200, output_tokens: 50 };
  expect(await resumed("codex", { id: "earlier", carried })).toEqual({
    inputTokens: 1600,
    cachedTokens: 400,
    outputTokens: 100,
    metered: true,
  });
});

test("a reply in prose gives no answer", async () => {
  const answerOf = async (name) =>
    (await (await createReplayFixture("claude", readTranscript("claude", name))).ask()).answer;
  expect(await answerOf("review-schema")).toMatchObject({ verdict: expect.any(String) });
  expect(await answerOf("review-prose")).toBeUndefined();
});
