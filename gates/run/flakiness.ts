import { HOUR_MS } from "../../common/duration.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Failed, GateOutcome, GateRun, GateRunner } from "./gate-runner.ts";

/** How many passes in a row clear a tree that has failed. */
const PASSES_NEEDED = { gateIsFlaky: 2, unexplained: 3, changeIsFlaky: 8 };
/** How often the base is run to find out whether it fails too. */
const BASE_RUNS = 5;
const FAILURES_MAX = 4;
/** A tree that fails while the branch is red, and passes once it is green again, was not flaky. */
const AFTER_RED_BASE_MS = HOUR_MS;
/** A flaky test may have been fixed since, and a change that makes the gate flaky again should then be blamed. */
const KNOWN_FLAKY_MS = 48 * HOUR_MS;

export interface FlakinessNeeds {
  ledger: Ledger;
  runner: GateRunner;
  /** The same gate on the branch's head. */
  onBase(run: GateRun): Promise<GateRun>;
}

/**
 * Runs a gate until its result on a tree is certain. Most trees need one run. Once a tree has failed, one pass does
 * not clear it, and a tree that both passes and fails is compared with the base.
 */
export async function runUntilCertain(needs: FlakinessNeeds, run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
  const { ledger, runner } = needs;
  const { gate, workspace, tasks } = run;
  const isBase = run.purpose === "base" || run.purpose === "audit";
  const facts = { kind: "gate.flaky" as const, gate: gate.name, commit: workspace.commit };
  const isKnownFlaky = () => Date.now() < (ledger.factory.gates[gate.name]?.flakyAt ?? 0) + KNOWN_FLAKY_MS;
  // A red base stops the factory and pays for a repair, so it gets a second run too.
  let isTolerant = isBase || isKnownFlaky();
  let hasPassed = false;
  let passes = 0;
  let failures = 0;
  for (;;) {
    const outcome = await runner.run({ ...run, findsMissedPorts: isBase && failures === 1 && !hasPassed }, signal);
    if (outcome.kind === "passed") {
      if (!ledger.hasGateOutcome(outcome.key, "failed")) return outcome;
      hasPassed = true;
      passes += 1;
      const wasBlamed = ledger.hasGateOutcome(outcome.key, "flaky");
      if (passes < PASSES_NEEDED[wasBlamed ? "changeIsFlaky" : isTolerant ? "gateIsFlaky" : "unexplained"]) continue;
      const { redAt = 0 } = ledger.factory.gates[gate.name] ?? {};
      if (failures > 0 || Date.now() > redAt + AFTER_RED_BASE_MS)
        ledger.append({ ...facts, cause: isBase || isKnownFlaky() ? "base" : "unknown" });
      return outcome;
    }
    if (outcome.kind !== "failed") return outcome;
    passes = 0;
    failures += 1;
    if (ledger.hasGateOutcome(outcome.key, "flaky")) return blameChange(outcome);
    if (hasPassed && !isTolerant) {
      const onBase = await findBaseFailure(needs, run, signal);
      if (onBase && onBase.kind !== "failed") return onBase;
      if (!onBase) {
        ledger.append({ ...facts, cause: "change", tasks, key: outcome.key });
        return blameChange(outcome);
      }
      ledger.append({ ...facts, commit: workspace.base, cause: "base" });
      isTolerant = true;
    }
    if (failures >= (hasPassed ? FAILURES_MAX : isTolerant ? 2 : 1)) return outcome;
  }
}

const blameChange = (outcome: Failed): Failed => ({
  ...outcome,
  reason: `${outcome.reason}. With this change it passes only some of the time, and without it ${BASE_RUNS} times out of ${BASE_RUNS}`,
});

/** The first run on the base that does not pass, if there is one. */
async function findBaseFailure(
  needs: FlakinessNeeds,
  run: GateRun,
  signal: AbortSignal,
): Promise<GateOutcome | undefined> {
  const onBase = await needs.onBase(run);
  for (let runs = 0; runs < BASE_RUNS; runs++) {
    const outcome = await needs.runner.run(onBase, signal);
    if (outcome.kind !== "passed") return outcome;
  }
  return undefined;
}
