import PQueue from "p-queue";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import type { Gate } from "../../config/config.ts";
import type { Executor, GateRunResult } from "../../lanes/executor/executor.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import { describeExit, isMissingProgram, succeeded } from "../../lanes/process/exit-status.ts";
import type { WorkspaceSpec } from "../../lanes/workspace/workspace.ts";
import { type GatePurpose, isCheck } from "../../ledger/events/factory.ts";
import type { Ledger } from "../../ledger/ledger.ts";

export interface GateRun {
  gate: Gate;
  /** Its cache key. */
  key: string;
  workspace: WorkspaceSpec;
  purpose: GatePurpose;
  tasks: string[];
}

export type GateOutcome =
  | { kind: "passed"; tail: string }
  | { kind: "failed"; reason: string; tail: string; log: string }
  | { kind: "could-not-run"; reason: string }
  | { kind: "stopped" };

const PORT_TAKEN = /EADDRINUSE|address already in use/i;

/** Has the executor run one gate on one commit, and records the run. */
export class GateRunner {
  readonly #ledger: Ledger;
  readonly #executor: Executor;
  readonly #logs: string;
  /** One lock for each exclusive command, so that a `check:` which repeats an exclusive gate waits too. */
  readonly #locks = new Map<string, PQueue>();
  readonly #unlockedRuns = new Set<Promise<unknown>>();
  #haveRunsOverlapped = false;

  constructor(ledger: Ledger, executor: Executor, logs: string) {
    this.#ledger = ledger;
    this.#executor = executor;
    this.#logs = logs;
  }

  async run(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    const { gate } = run;
    if (gate.exclusive || this.#locks.has(gate.run)) return this.#runExclusively(run, signal);
    const running = this.#runAndRecord(run, signal);
    this.#unlockedRuns.add(running);
    this.#haveRunsOverlapped ||= this.#unlockedRuns.size > 1 || this.#locks.size > 0;
    const outcome = await running.finally(() => this.#unlockedRuns.delete(running));
    if (outcome.kind !== "failed" || !this.#haveRunsOverlapped || !PORT_TAKEN.test(outcome.tail)) return outcome;
    log.info({ gate: gate.name }, "gate found its port taken, and is exclusive from now on");
    return this.#runExclusively(run, signal, Promise.allSettled(this.#unlockedRuns));
  }

  #runExclusively(run: GateRun, signal: AbortSignal, first?: Promise<unknown>): Promise<GateOutcome> {
    const lock = this.#locks.get(run.gate.run) ?? new PQueue({ concurrency: 1 });
    this.#locks.set(run.gate.run, lock);
    return lock.add(async () => {
      await first;
      return this.#runAndRecord(run, signal);
    });
  }

  async #runAndRecord(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    if (signal.aborted) return { kind: "stopped" };
    const ledger = this.#ledger;
    const { gate, key, workspace, purpose, tasks } = run;
    const { commit } = workspace;
    const logFile = newLogFile(this.#logs, "gates", gate.name);
    const facts = { gate: gate.name, commit, purpose, tasks, log: logFile };
    ledger.append({ kind: "gate.started", ...facts });
    const startedAt = Date.now();
    const request = { command: gate.run, workspace, logFile, limits: { totalMs: gate.timeout } };
    const outcome = await this.#executor
      .runGate(request, { onSetup: (setup) => ledger.append({ kind: "setup.finished", ...setup }) }, signal)
      .then(
        (result) => outcomeOf(run, result),
        (error): GateOutcome =>
          signal.aborted ? { kind: "stopped" } : { kind: "could-not-run", reason: messageOf(error) },
      );
    const reason = "reason" in outcome ? outcome.reason : undefined;
    // A run that found its port taken says nothing about the tree.
    const kind = outcome.kind === "failed" && PORT_TAKEN.test(outcome.tail) ? "could-not-run" : outcome.kind;
    const isFlaky =
      (kind === "passed" || kind === "failed") && ledger.hasGateOutcome(key, kind === "passed" ? "failed" : "passed");
    ledger.append(
      { kind: "gate.finished", ...facts, key, outcome: kind, reason, durationMs: Date.now() - startedAt },
      ...(isFlaky ? [{ kind: "gate.flaky" as const, gate: gate.name, commit }] : []),
    );
    return outcome;
  }
}

function outcomeOf({ gate, purpose }: GateRun, { step, exit, tail, log, diskShortage }: GateRunResult): GateOutcome {
  if (succeeded(exit)) return { kind: "passed", tail };
  if (exit.kind === "stopped") return { kind: "stopped" };
  const name = isCheck(gate.name) ? gate.name : `Gate ${gate.name}`;
  const reason = `${step === "setup" ? step : name} ${describeExit(exit)}`;
  // A program that is missing on the base is not installed. If it goes missing with a change, the change is at fault.
  const isNotInstalled = purpose === "base" && isMissingProgram(exit);
  if (exit.kind !== "could-not-run" && !diskShortage && !isNotInstalled) return { kind: "failed", reason, tail, log };
  return { kind: "could-not-run", reason: `${reason}: ${diskShortage ?? tail.trim().split("\n").at(-1)}` };
}
