import PQueue from "p-queue";
import { digest } from "../../common/digest.ts";
import { messageOf } from "../../common/errors.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Gate } from "../../config/config.ts";
import type { Executor, GateRunResult } from "../../lanes/executor/executor.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import { describeExit, isMissingProgram, succeeded } from "../../lanes/process/exit-status.ts";
import type { TestResult } from "../../lanes/test-results/read.ts";
import type { Rewrite, WorkspaceSpec } from "../../lanes/workspace/workspace.ts";
import { type GatePurpose, isCheck } from "../../ledger/events/factory.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { nameFailedTests, reportFailure } from "./failure-report.ts";
import { TestResultStore } from "./test-result-store.ts";

export interface GateRun {
  gate: Gate;
  /** Its cache key, for a run that does not read `origin/<branch>`. */
  key: string;
  workspace: WorkspaceSpec;
  purpose: GatePurpose;
  tasks: string[];
  findsMissedPorts?: boolean;
  /** The gate whose exclusive lock it takes, if its own command is only a part of that gate. */
  partOf?: Gate;
  /** It gives way to other runs, for the processor and for an exclusive gate. */
  isBackground?: boolean;
}

interface Ran {
  /** What the result is stored under. */
  key: string;
  tail: string;
  log: string;
  startedAt: number;
  rewrites: Rewrite[];
  tests?: TestResult[];
}

export type Passed = Ran & { kind: "passed" };
/** `report` has the tests that failed with their messages, or else an excerpt of the output. */
export type Failed = Ran & { kind: "failed"; reason: string; report: string };
export type GateOutcome = Passed | Failed | { kind: "could-not-run"; reason: string } | { kind: "stopped" };

/** The parallel runs of one batch start this close together, and so meet the same conditions. */
const SAME_MOMENT_MS = 1000;

/** The key for a run that read `origin/<branch>`, and whose result therefore holds only on that base. */
export const keyOnBase = (key: string, base: string): string => digest(key, base);

export const describeGate = ({ name }: Gate): string => (isCheck(name) ? name : `Gate ${name}`);

/** Has the executor run one gate on one commit, once, and records the run. */
export class GateRunner {
  readonly testResults: TestResultStore;
  readonly #ledger: Ledger;
  readonly #executor: Executor;
  readonly #logs: string;
  /** One lock for each exclusive command, so that a `check:` which repeats an exclusive gate waits too. */
  readonly #locks = new Map<string, PQueue>();
  /** By command, the pass that started last. */
  readonly #lastPass = new Map<string, { startedAt: number; endedAt: number }>();

  constructor(ledger: Ledger, executor: Executor, logs: string) {
    this.#ledger = ledger;
    this.#executor = executor;
    this.#logs = logs;
    this.testResults = new TestResultStore(logs);
  }

  run(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    const gate = run.partOf ?? run.gate;
    if (gate.exclusive && !this.#locks.has(gate.run)) this.#locks.set(gate.run, new PQueue({ concurrency: 1 }));
    const start = () => this.#runAndRecord(run, signal);
    return this.#locks.get(gate.run)?.add(start, { priority: run.isBackground ? 0 : 1 }) ?? start();
  }

  /** Whether this gate has passed, on any tree, in a run that started after the time, or had only just started then. */
  hasPassedSince(gate: Gate, time: number): boolean {
    const pass = this.#lastPass.get(gate.run);
    return pass !== undefined && pass.endedAt > time && pass.startedAt >= time - SAME_MOMENT_MS;
  }

  async #runAndRecord(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    if (signal.aborted) return { kind: "stopped" };
    const ledger = this.#ledger;
    const { gate, workspace, purpose, tasks, findsMissedPorts } = run;
    const logFile = newLogFile(this.#logs, "gates", gate.name);
    const facts = { gate: gate.name, commit: workspace.commit, purpose, tasks, log: logFile };
    ledger.append({ kind: "gate.started", ...facts });
    const startedAt = Date.now();
    const limits = { totalMs: gate.timeout };
    const request = {
      ...{ command: gate.run, junit: gate.junit, workspace, logFile, limits, findsMissedPorts },
      isAudit: purpose === "audit",
      isBackground: run.isBackground,
    };
    let setupMs = 0;
    const result = await this.#executor
      .runGate(
        request,
        {
          onSetup(setup) {
            setupMs += setup.durationMs;
            ledger.append({ kind: "setup.finished", ...setup });
          },
        },
        signal,
      )
      .catch(messageOf);
    const ran = typeof result === "string" ? undefined : result;
    const key = ran?.readBase ? keyOnBase(run.key, workspace.base) : run.key;
    const error: GateOutcome = signal.aborted ? { kind: "stopped" } : { kind: "could-not-run", reason: String(result) };
    const outcome = ran ? outcomeOf(run, ran, key, startedAt) : error;
    if (outcome.kind === "passed" && startedAt >= (this.#lastPass.get(gate.run)?.startedAt ?? 0))
      this.#lastPass.set(gate.run, { startedAt, endedAt: Date.now() });
    // Proof has to tell a run that named no test from one whose results have been pruned.
    const mayReport = purpose === "proof" || ledger.factory.gates[gate.name]?.reportsTests;
    if (outcome.kind === "passed" && (outcome.tests || mayReport)) this.testResults.save(key, outcome.tests ?? []);
    ledger.append({
      kind: "gate.finished",
      ...facts,
      key,
      outcome: outcome.kind,
      reason: "reason" in outcome ? outcome.reason : undefined,
      durationMs: Date.now() - startedAt,
      setupMs: setupMs || undefined,
      reused: ran?.isReused || undefined,
      tests: ran?.tests?.length,
      provisional:
        outcome.kind === "passed" && (outcome.rewrites.length > 0 || ledger.hasGateOutcome(key, "failed"))
          ? true
          : undefined,
    });
    return outcome;
  }
}

function outcomeOf(
  { gate, partOf, purpose }: GateRun,
  result: GateRunResult,
  key: string,
  startedAt: number,
): GateOutcome {
  const { step, exit, tail, log, rewrites } = result;
  const tests = result.tests?.map((test) => ({ ...test, name: maskSecrets(test.name) }));
  const ran = { key, tail, log, startedAt, rewrites, tests };
  if (succeeded(exit)) return { kind: "passed", ...ran };
  if (exit.kind === "stopped") return { kind: "stopped" };
  const reason = `${step === "gate" ? describeGate(partOf ?? gate) : step} ${describeExit(exit)}`;
  const cause =
    result.diskShortage ?? (purpose === "base" || purpose === "audit" ? findMachineCause(result, purpose) : undefined);
  if (cause !== undefined || exit.kind === "could-not-run")
    return { kind: "could-not-run", reason: `${reason}: ${cause ?? lastLineOf(tail)}` };
  // Which tests have failed by the time a run is ended is a matter of chance.
  const hasExited = exit.kind === "exited";
  const report = reportFailure(tests, result.excerpt || tail, hasExited);
  return { kind: "failed", ...ran, reason: reason + (hasExited ? nameFailedTests(tests) : ""), report };
}

/** What no repair of the branch could fix. With a change on top, the same failure may be that change's doing. */
function findMachineCause(result: GateRunResult, purpose: GatePurpose): string | undefined {
  const { step, exit, tail, missedPorts, foundPortTaken } = result;
  if (missedPorts.length > 0) {
    const ports = missedPorts.join(", ");
    return `it tried to reach port ${ports} on this machine, but it has a loopback of its own. If it needs that server, add \`sandbox: { ports: [${ports}] }\` to nightmill.yaml`;
  }
  // If only the audit lacks a program, an earlier run had left it behind.
  const lacksProgram = isMissingProgram(exit) && purpose !== "audit";
  return step !== "gate" || lacksProgram || foundPortTaken ? lastLineOf(tail) : undefined;
}

const lastLineOf = (tail: string): string => tail.trim().split("\n").at(-1) ?? "";
