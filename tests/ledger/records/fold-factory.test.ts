import { expect, test } from "vitest";
import { isAuditOwed } from "../../../ledger/records/factory.ts";
import {
  baseGreen,
  baseRed,
  buildFinished,
  HEAD,
  headMoved,
  landed,
  NOW,
  recordsOf,
  trouble,
} from "../../support/events.ts";

const MINUTE = 60_000;
const persists = (cause) => ({ ...trouble(cause), kind: "trouble.persists" });
const gateRun = (outcome) => ({ kind: "gate.finished", gate: "test", outcome, durationMs: 7 });
const ended = (outcome) => buildFinished("a", { outcome: { reason: "No", ...outcome } });
const resumed = { kind: "factory.resumed" };
const pushed = { ...headMoved, commit: "next", from: HEAD };
const deployStarted = { kind: "deploy.started", commit: "next", tasks: [], upTo: 9, log: "" };
const deployFinished = (outcome, reason) => ({ kind: "deploy.finished", commit: "next", outcome, reason });
const reusedPass = { ...gateRun("passed"), reused: true };

const gatedHead = (factory) => factory.gatedHead;
const retryIn = (cause) => (factory) => factory.incidents[cause] && factory.incidents[cause].retryAt - NOW;
const limitFor = (factory) => factory.pools.claude.limit.until - NOW;
const outageFor = (factory) => factory.outages.haiku && factory.outages.haiku.until - NOW;
const goodDeploy = ({ deploys }) => [deploys.good, deploys.stopped];

test.each([
  ["a green base marks the head as gated", [baseGreen], gatedHead, HEAD],
  ["a green run of an older head marks nothing", [{ ...baseGreen, commit: "old" }], gatedHead, undefined],
  ["the factory's own push is gated already", [pushed], gatedHead, "next"],
  ["a reload has the base gated again", [baseGreen, { kind: "config.reloaded" }], gatedHead, undefined],
  ["a red run of the head undoes its earlier pass", [baseGreen, baseRed], gatedHead, undefined],
  ["a landing on reused files needs an audit", [reusedPass, landed("a")], isAuditOwed, true],
  ["a landing on fresh files needs none", [gateRun("passed"), landed("a")], isAuditOwed, false],
  ["a failed audit drops the caches", [{ kind: "audit.finished", outcome: "failed" }], (f) => f.cacheGeneration, 1],
  ["a red base names its repair task", [baseRed], ({ redBase }) => redBase.repair, "repair-aaaaaaa"],
  ["a landing ends a red base", [baseRed, pushed], ({ redBase }) => redBase, undefined],
  ["an incident is retried after a second", [trouble("remote")], retryIn("remote"), 1000],
  ["a lasting incident is retried less often", [trouble("remote"), persists("remote")], retryIn("remote"), 5000],
  ["a refused push is retried after two minutes", [trouble("push")], retryIn("push"), 125_000],
  ["resume retries at once", [trouble("push"), resumed], retryIn("push"), undefined],
  ["a quota limit lasts until its reset", [ended({ kind: "out-of-quota", resetsAt: NOW + 9 })], limitFor, 9],
  ["a limit with no reset lasts 15 minutes", [ended({ kind: "out-of-quota" })], limitFor, 15 * MINUTE],
  ["a reset in the past still waits", [ended({ kind: "out-of-quota", resetsAt: NOW - 9 })], limitFor, 1000],
  ["a lost login takes an agent out for 30 minutes", [ended({ kind: "needs-login" })], outageFor, 30 * MINUTE],
  ["a finished run ends an outage", [ended({ kind: "unavailable" }), buildFinished("a")], outageFor, undefined],
  [
    "only metered dollars count as spent",
    [true, false, true].map((metered) => buildFinished("a", { metered, costUsd: 2 })),
    ({ spend }) => spend.map(([, usd]) => usd),
    [4],
  ],
  [
    "a deploy becomes the good commit",
    [pushed, deployStarted, deployFinished("deployed")],
    goodDeploy,
    ["next", undefined],
  ],
  [
    "a failed deploy stops deploys",
    [pushed, deployStarted, deployFinished("failed", "Ill")],
    goodDeploy,
    [HEAD, "Ill"],
  ],
  ["a pause lasts across a restart", [{ kind: "factory.paused" }, { kind: "daemon.started" }], (f) => f.paused, true],
])("%s", (_, events, read, expected) => {
  expect(read(recordsOf(headMoved, events).factory)).toEqual(expected);
});
