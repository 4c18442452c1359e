import PQueue from "p-queue";
import { messageOf } from "../../common/errors.ts";
import type { Gate } from "../../config/config.ts";
import { describeExit, lackedProgram, succeeded } from "../../lanes/process/exit-status.ts";
import type { ProcessResult } from "../../lanes/process/process.ts";
import { shellArgv } from "../../lanes/process/shell.ts";
import { diskShortage } from "../../lanes/resources.ts";
import { newLogFile, type Workshop } from "../../lanes/workshop.ts";
import { changesSetup, freshen, SetupFailure } from "../../lanes/workspace/setup.ts";
import { Worktree } from "../../lanes/workspace/worktree.ts";
import type { GatePurpose } from "../../ledger/events/factory.ts";
import { isCheck } from "../../ledger/events/factory.ts";

export interface GateRun {
  gate: Gate;
  key: string;
  commit: string;
  /** The branch's head under `commit`. */
  base: string;
  purpose: GatePurpose;
  tasks: string[];
}

export type GateOutcome =
  | { kind: "passed"; tail: string }
  | { kind: "failed"; reason: string; tail: string; log: string }
  | { kind: "could-not-run"; reason: string }
  | { kind: "stopped" };

const PORT_TAKEN = /EADDRINUSE|address already in use/i;

/** Runs one gate on one commit, in a worktree that no builder can write, and records it. */
export class GateRunner {
  readonly #workshop: Workshop;
  readonly #idleTrees: Worktree[] = [];
  #treeCount = 0;
  /** By command, so that a `check:` which repeats an exclusive gate takes its turn too. */
  readonly #turns = new Map<string, PQueue>();
  readonly #unordered = new Set<Promise<unknown>>();

  constructor(workshop: Workshop) {
    this.#workshop = workshop;
  }

  async run(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    const { gate } = run;
    if (gate.exclusive || this.#turns.has(gate.run)) return this.#inTurn(run, signal);
    const running = this.#inTree(run, signal);
    this.#unordered.add(running);
    const outcome = await running.finally(() => this.#unordered.delete(running));
    if (outcome.kind !== "failed" || this.#treeCount < 2 || !PORT_TAKEN.test(outcome.tail)) return outcome;
    // The gate binds a port and is not marked exclusive: no task is to blame for meeting another run.
    return this.#inTurn(run, signal, Promise.allSettled(this.#unordered));
  }

  #inTurn(run: GateRun, signal: AbortSignal, first?: Promise<unknown>): Promise<GateOutcome> {
    const turns = this.#turns.get(run.gate.run) ?? new PQueue({ concurrency: 1 });
    this.#turns.set(run.gate.run, turns);
    return turns.add(async () => {
      await first;
      return this.#inTree(run, signal);
    });
  }

  async #inTree(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    if (signal.aborted) return { kind: "stopped" };
    const { ledger, paths, clone } = this.#workshop;
    const { key, commit, purpose, tasks } = run;
    const log = newLogFile(paths, "gates", run.gate.name);
    const facts = { gate: run.gate.name, commit, purpose, tasks, log };
    ledger.append({ kind: "gate.started", ...facts });
    const startedAt = Date.now();
    const tree = this.#idleTrees.pop() ?? new Worktree(clone, paths.trees, `gate-${++this.#treeCount}`);
    const outcome = await this.#attempt(run, tree, log, signal).catch(
      (error): GateOutcome => ({ kind: "could-not-run", reason: messageOf(error) }),
    );
    this.#idleTrees.push(tree);
    const reason = "reason" in outcome ? outcome.reason : undefined;
    // A run that found its port taken says nothing of the tree.
    const said = outcome.kind === "failed" && PORT_TAKEN.test(outcome.tail) ? "could-not-run" : outcome.kind;
    const isFlaky =
      (said === "passed" || said === "failed") && ledger.hasGateOutcome(key, said === "passed" ? "failed" : "passed");
    ledger.append(
      { kind: "gate.finished", ...facts, key, outcome: said, reason, durationMs: Date.now() - startedAt },
      ...(isFlaky ? [{ kind: "gate.flaky" as const, gate: run.gate.name, commit }] : []),
    );
    return outcome;
  }

  async #attempt(run: GateRun, tree: Worktree, log: string, signal: AbortSignal): Promise<GateOutcome> {
    const workshop = this.#workshop;
    try {
      await freshen(tree, run.commit, workshop, signal);
    } catch (error) {
      if (signal.aborted) return { kind: "stopped" };
      if (!(error instanceof SetupFailure && (await changesSetup(workshop, run.base, run.commit)))) throw error;
      return this.#outcomeOf(run, "setup", error.result, error.log);
    }
    const limits = { totalMs: run.gate.timeout };
    const result = await workshop.sandbox.run({
      argv: shellArgv(run.gate.run),
      cwd: tree.folder,
      logFile: log,
      limits,
      signal,
    });
    return this.#outcomeOf(run, isCheck(run.gate.name) ? run.gate.name : `Gate ${run.gate.name}`, result, log);
  }

  #outcomeOf({ purpose }: GateRun, subject: string, { exit, tail }: ProcessResult, log: string): GateOutcome {
    if (succeeded(exit)) return { kind: "passed", tail };
    if (exit.kind === "stopped") return { kind: "stopped" };
    const reason = `${subject} ${describeExit(exit)}`;
    const fullDisk = diskShortage(this.#workshop.paths.state);
    // A program missing on the base is the machine's lack; on a candidate of a green base, it is the change's doing.
    const isMissing = purpose === "base" && lackedProgram(exit);
    if (exit.kind !== "could-not-run" && !fullDisk && !isMissing) return { kind: "failed", reason, tail, log };
    return { kind: "could-not-run", reason: `${reason}: ${fullDisk ?? tail.trim().split("\n").at(-1)}` };
  }
}
