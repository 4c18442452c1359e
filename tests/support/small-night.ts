import { linesFor } from "./night.ts";
import {
  at,
  build,
  contract,
  failed,
  gateRun,
  HOUR,
  idle,
  landed,
  MINUTE,
  reviewCall,
  SECOND,
  started,
  stopped,
  verdict,
  writtenLedger,
} from "./written-ledger.ts";

const listPrice = (costUsd) => ({ costUsd, metered: false });

/**
 * Two lanes from 22:00 to 02:00. `a` lands at once; `b` fails twice, escalates, and passes its second review; `c` is
 * built at an unknown cost and held; `d` lands after the wait for quota, and its deploy is rolled back.
 */
export function smallNight() {
  const site = writtenLedger({
    backlog: linesFor("c", "e after:c", "idea #proposed"),
    config: { deploy: { run: "true" } },
  });
  const eve = (time) => at(4, time);
  const morn = (time) => at(5, time);
  const windows = [{ name: "week", weekly: true, used: 0.5, resetsAt: Date.now() + HOUR }];
  const deploy = (upTo, outcome, more) => [
    { kind: "deploy.started", commit: "1", tasks: [], upTo, log: "x" },
    { kind: "deploy.finished", commit: "1", tasks: [], outcome, log: "x", ...more },
  ];
  site.write([
    [eve("22:00"), started(), { kind: "task.landed", task: "old", title: "From before", commit: "f", found: true }],
    ...build("a", eve("22:00"), eve("22:10"), {
      ...listPrice(1),
      inputTokens: 100,
      cachedTokens: 800,
      outputTokens: 100,
    }),
    [eve("22:10"), contract("a", 30), { kind: "review.skipped", task: "a", reason: "" }],
    [eve("22:11"), gateRun("test", "passed", 40 * SECOND), landed("a", MINUTE, { gateMs: 40 * SECOND })],

    ...build("b", eve("22:00"), eve("22:20"), { lane: 2, ...listPrice(1) }),
    [eve("22:20"), gateRun("test", "failed", SECOND), failed("b")],
    [eve("22:20:30"), { kind: "lesson.written", task: "a", topic: "test", text: "Run the tests" }],
    ...build("b", eve("22:21"), eve("22:31"), { lane: 2, attempt: 2, ...listPrice(1) }),
    [eve("22:32"), reviewCall("b", "finder", "lax", { answered: false }), reviewCall("b", "finder", "critic")],
    [
      eve("22:33"),
      reviewCall("b", "skeptic", "critic", { overturned: 1 }),
      verdict("b", "critic", "blocked", 100 * SECOND),
      failed("b", "review"),
    ],
    ...build("b", eve("22:35"), eve("22:55"), { lane: 2, attempt: 3, model: "large", tier: "T2", ...listPrice(4) }),
    [eve("22:55"), contract("b", 50, "tests")],
    [eve("22:56"), gateRun("test", "passed", MINUTE), { kind: "review.wanted", task: "b" }],
    [
      eve("22:59"),
      reviewCall("b", "finder", "critic"),
      verdict("b", "critic", "approved", 3 * MINUTE, { sameVendor: true }),
    ],
    [
      eve("23:00"),
      { kind: "gate.reused", gate: "test", commit: "1", purpose: "landing", tasks: ["b"] },
      landed("b", 5 * MINUTE, { cached: true }),
    ],
    [eve("23:01"), reviewCall("b", "finder", "reference", { shadow: true, costUsd: 2 })],
    [
      eve("23:02"),
      { kind: "review.shadowed", task: "b", agent: "reference", reviewer: "critic", agreed: false, blockers: 1 },
    ],

    ...build("c", eve("22:30"), eve("22:50"), { model: "own", pool: "own", lineTier: "T2" }),
    [
      eve("22:51"),
      failed("c"),
      { kind: "gate.flaky", gate: "test", commit: "1" },
      { kind: "task.held", task: "c", cause: "attempts", reason: "Red" },
    ],

    [eve("23:00"), idle("quota", "acme")],
    [morn("01:00"), idle("no work")],
    ...build("d", morn("01:00"), morn("01:30"), { ...listPrice(2), quota: { windows, overage: false } }),
    [morn("01:30"), contract("d", 5, "docs")],
    [morn("01:33"), gateRun("test", "passed", 80 * SECOND), landed("d", 3 * MINUTE, { gateMs: 80 * SECOND })],
  ]);
  const upTo = site.events("task.landed").find(({ task }) => task === "b").seq;
  site.write([
    [morn("01:35"), ...deploy(upTo, "deployed")],
    [
      morn("01:40"),
      ...deploy(upTo + 100, "failed", { tasks: ["d"], reason: "It broke", rollback: { commit: "1", passed: true } }),
    ],
    [morn("01:50"), { kind: "task.reverted", task: "a", commit: "2", byHand: true }],
    [morn("02:00"), stopped],
    [
      morn("06:30"),
      { kind: "task.rated", task: "b", worthIt: true },
      { kind: "task.rated", task: "d", worthIt: false },
    ],
  ]);
  return site;
}
