import type { NewEvent } from "../ledger/events/event.ts";

/** An event and its time. A landing has no commit until git has made one. */
export type TimedEvent = [at: number, event: NewEvent];

const SECOND = 1000;
const MINUTE = 60_000;
const HOUR = 3_600_000;
const DAY = 86_400_000;
const NIGHT_MS = 9 * HOUR;
const NIGHTS_PER_RUN = 30;
const TIERS = [
  { tier: "T1", model: "small", usd: 0.12, failing: 0.4 },
  { tier: "T2", model: "medium", usd: 0.7, failing: 0.2 },
  { tier: "T3", model: "large", usd: 2.4, failing: 0.15 },
] as const;
const GATES = { lint: 6 * SECOND, test: 40 * SECOND };
const log = "pruned.log";

/** The same nights every time, the last of which ended at `end`: builds, failures, reviews, deploys and limits. */
export function generateNights(nights: number, lanes: number, end: number): TimedEvent[] {
  const all: TimedEvent[] = [];
  let seed = 1;
  let tasks = 0;
  const random = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const around = (usual: number): number => Math.round(usual * (0.4 + 1.2 * random()));

  /** Returns when the lane is free again. */
  function simulateTask(lane: number, from: number): number {
    const task = `task-${++tasks}`;
    const first = Math.floor(random() * 2.4);
    const title = `Make up change ${tasks} of the shop`;
    const lineTier = TIERS[first]?.tier ?? "T3";
    let at = from;
    const after = (ms: number, event: object): void => {
      at += ms;
      all.push([at, { task, ...event } as NewEvent]);
    };
    for (let attempt = 1; attempt <= 3; attempt++) {
      const { tier, model, usd, failing } = TIERS[first + Number(attempt > 2)] ?? TIERS[2];
      const author = { agent: model, model, vendor: "acme", attempt, lane, log };
      const durationMs = around(11 * MINUTE);
      after(1, { kind: "build.started", ...author, title, wording: task, lineTier, tier, commit: "b".repeat(40) });
      after(200, { kind: "lane.ready", lane, durationMs: 200 });
      after(SECOND, { kind: "build.session", session: { id: task } });
      const windows = [{ name: "week", weekly: true, used: 0.62, resetsAt: end + 2 * DAY }];
      const use = {
        inputTokens: around(9000),
        cachedTokens: around(400_000),
        outputTokens: around(7000),
        costUsd: around(usd * 1000) / 1000,
      };
      const run = { pool: "acme", outcome: { kind: "finished" }, quota: { windows, overage: false }, metered: false };
      after(durationMs, { kind: "build.finished", ...author, ...use, ...run, durationMs });
      const builtAt = at;
      after(100, { kind: "work.kept", lane, work: { base: "b".repeat(40), commit: "c".repeat(40) } });
      const substance = random() < 0.7 ? "code" : random() < 0.6 ? "tests" : "docs";
      after(50, {
        kind: "contract.passed",
        rules: "",
        size: { files: 3, added: around(90), removed: around(25), substance },
        reviewReasons: [],
        durationMs: 50,
      });
      const isRed = random() < failing;
      const isReviewed = random() < 0.25;
      if (!isReviewed) after(0, { kind: "review.skipped", reason: "No review needed" });
      const gatedFrom = at;
      for (const [gate, usual] of Object.entries(GATES)) {
        const common = { task: undefined, gate, commit: "c".repeat(40), purpose: "landing", tasks: [task], log };
        const ms = around(usual);
        after(10, { kind: "gate.started", ...common });
        after(ms, {
          kind: "gate.finished",
          ...common,
          key: `${task} ${attempt} ${gate}`,
          outcome: isRed && gate === "test" ? "failed" : "passed",
          durationMs: ms,
        });
      }
      const gateMs = isReviewed ? 0 : at - gatedFrom;
      const isBlocked = !isRed && isReviewed && simulateReview(after);
      if (isRed || isBlocked) {
        const [stage, topic] = isRed ? ["gate", "test"] : ["review", "review"];
        after(10, {
          kind: "task.failed",
          attempt,
          stage,
          topic,
          reason: `The ${topic} said no`,
          evidence: "Expected 3, got 2\n".repeat(20),
          signature: `${at}`,
        });
        continue;
      }
      after(around(3 * SECOND), { kind: "push.started", task: undefined, commit: "c".repeat(40), tasks: [task] });
      after(900, {
        kind: "task.landed",
        title,
        commit: "",
        durationMs: at + 900 - builtAt,
        gateMs,
        cached: isReviewed,
      });
      if (attempt > 1 && random() < 0.01)
        after(1, { kind: "lesson.written", topic: "test", text: "Run the tests first" });
      return at;
    }
    after(1, { kind: "task.cancelled", title, reason: "You cancelled it" });
    return at;
  }

  function simulateReview(after: (ms: number, event: object) => void): boolean {
    const agent = random() < 0.8 ? "critic" : "stand-in";
    const isBlocked = random() < 0.25;
    const durationMs = around(70 * SECOND);
    after(0, { kind: "review.wanted" });
    after(0, { kind: "review.started", round: 1 });
    for (const role of ["finder", "finder", "synthesis", ...(isBlocked ? ["skeptic"] : [])]) {
      const call = {
        agent,
        model: agent,
        vendor: "other",
        pool: "other",
        outcome: { kind: "finished" },
        log,
        durationMs: durationMs / 4,
      };
      after(Math.round(durationMs / 4), {
        kind: "review.called",
        role,
        ...call,
        answered: random() > 0.02,
        overturned: Number(role !== "finder" && random() < 0.3),
        inputTokens: around(20_000),
        costUsd: 0.11,
        metered: true,
      });
    }
    const blockers = isBlocked
      ? [{ id: "B1", file: "src/cart.js", line: 7, claim: "A negative quantity passes", finders: [agent] }]
      : [];
    after(0, {
      kind: "review.finished",
      round: 1,
      verdict: isBlocked ? "blocked" : "approved",
      agent,
      blockers,
      improvements: Math.floor(random() * 3),
      durationMs,
    });
    if (random() < 0.1)
      after(0, { kind: "review.shadowed", agent: "reference", reviewer: agent, agreed: random() < 0.85, blockers: 1 });
    return isBlocked;
  }

  for (let night = 0; night < nights; night++) {
    const start = end - NIGHT_MS - (nights - 1 - night) * DAY;
    const limitAt = start + 4 * HOUR;
    const resetAt = start + 4 * HOUR + around(HOUR);
    if (night % NIGHTS_PER_RUN === nights % NIGHTS_PER_RUN || night === 0)
      all.push([start - 2, { kind: "daemon.started", pid: 1, lanes, sandboxed: true }]);
    all.push([start - 1, { kind: "window.opened" }], [start, { kind: "lanes.idle", cause: "no work", pools: [] }]);
    all.push(
      [limitAt, { kind: "lanes.idle", cause: "quota", pools: ["acme"] }],
      [resetAt, { kind: "lanes.idle", cause: "no work", pools: [] }],
    );
    for (let lane = 1; lane <= lanes; lane++) {
      for (let at = start; at < start + NIGHT_MS - 70 * MINUTE; )
        at = simulateTask(lane, at > limitAt ? Math.max(at, resetAt) : at);
    }
    all.push([start + NIGHT_MS, { kind: "lanes.idle", cause: "schedule", pools: [] }]);
  }
  all.push([end, { kind: "daemon.stopped", reason: "you stopped it" }]);
  return all.sort(([a], [b]) => a - b);
}
