import { quote } from "shell-quote";
import type { Gate } from "../../config/config.ts";
import type { TestResult } from "../../lanes/test-results/read.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type Failed, type GateRun, keyOnBase } from "../run/gate-runner.ts";
import type { Gatekeeper } from "../run/gatekeeper.ts";
import { SharedRuns } from "../run/shared-runs.ts";

const FAILURES_REMEMBERED = 200;

/** One of the four trees of a proof. `label` names its runs in the ledger. */
export interface ProofTree {
  commit: string;
  base: string;
  label: string;
  tasks: string[];
  /** A failure here is held against the change, so it must fail twice. */
  repeatsFailure?: boolean;
  /** Its point is a quick answer, so it does not give way to landing. */
  isAwaited?: boolean;
  /** Called when a run has failed, before it is repeated. */
  onFailure?(): void;
}

export interface ProofRun {
  command: string;
  passed: boolean;
  /** Absent if the runner does not name its tests. */
  tests?: TestResult[];
  failure?: Pick<Failed, "reason" | "report" | "log">;
}

/** Runs a gate, or one of its test files, for evidence and not for a verdict. It shares the gates' cache. */
export class ProofRunner {
  readonly #ledger: Ledger;
  readonly #gatekeeper: Gatekeeper;
  readonly #runs = new SharedRuns<ProofRun | undefined>();
  /** The gate cache holds only passes. A failure may be the machine's, so it is not kept across a restart. */
  readonly #failures = new Map<string, ProofRun>();

  constructor(ledger: Ledger, gatekeeper: Gatekeeper) {
    this.#ledger = ledger;
    this.#gatekeeper = gatekeeper;
  }

  /** It throws if the run is stopped or cannot run. */
  async run(gate: Gate, tree: ProofTree, file: string | undefined, signal: AbortSignal): Promise<ProofRun> {
    const run = await this.#plan(gate, tree, file);
    const start = (shared: AbortSignal) => this.#start(run, tree, shared);
    const result = this.#findCached(run) ?? (await this.#runs.join(keyOnBase(run.key, tree.base), start, signal));
    signal.throwIfAborted();
    return result ?? this.run(gate, tree, file, signal);
  }

  /** The whole gate's result, if it is known without a run. */
  async recall(gate: Gate, tree: ProofTree): Promise<ProofRun | undefined> {
    return this.#findCached(await this.#plan(gate, tree, undefined));
  }

  settled(): Promise<void> {
    return this.#runs.settled();
  }

  async #plan(gate: Gate, tree: ProofTree, file: string | undefined): Promise<GateRun> {
    const { commit, base, label, tasks, isAwaited } = tree;
    // A name that starts with a dash would be read as an option.
    const argument = file && quote([file.replace(/^(?=-)/, "./")]);
    const command = (argument && gate.tests?.replaceAll("{files}", () => argument)) || gate.run;
    const part = command === gate.run ? gate : { ...gate, run: command };
    const [planned] = await this.#gatekeeper.runsFor({ commit, base, purpose: "proof", members: [] }, [part]);
    if (!planned) throw new Error(`No run was planned for ${gate.name}`);
    const named = { ...part, name: `${gate.name} (${label})` };
    return { ...planned, gate: named, partOf: gate, tasks, isBackground: !isAwaited };
  }

  #findCached({ key, workspace, gate, partOf = gate }: GateRun): ProofRun | undefined {
    const isWholeGate = gate.run === partOf.run;
    for (const stored of [key, keyOnBase(key, workspace.base)]) {
      const failure = this.#failures.get(stored);
      if (!this.#ledger.hasGateOutcome(stored, "passed")) {
        if (failure) return failure;
        continue;
      }
      const tests = this.#gatekeeper.runner.testResults.load(stored);
      // Without its results by test, which may have been pruned, a pass says too little.
      const mayReport = !isWholeGate || this.#ledger.factory.gates[partOf.name]?.reportsTests;
      if (tests || !mayReport) return { command: gate.run, passed: true, tests: tests?.length ? tests : undefined };
    }
    return undefined;
  }

  async #start(
    run: GateRun,
    { repeatsFailure, onFailure }: ProofTree,
    signal: AbortSignal,
  ): Promise<ProofRun | undefined> {
    const { runner } = this.#gatekeeper;
    const isFlaky = this.#ledger.factory.gates[run.partOf?.name ?? ""]?.flakyAt !== undefined;
    let outcome = await runner.run(run, signal);
    if (outcome.kind === "failed") onFailure?.();
    if (outcome.kind === "failed" && (repeatsFailure || isFlaky)) outcome = await runner.run(run, signal);
    if (outcome.kind === "stopped") return undefined;
    if (outcome.kind === "could-not-run") throw new Error(outcome.reason);
    const result = {
      command: run.gate.run,
      passed: outcome.kind === "passed",
      tests: outcome.tests,
      failure: outcome.kind === "failed" ? outcome : undefined,
    };
    if (!result.passed) {
      if (this.#failures.size >= FAILURES_REMEMBERED) this.#failures.clear();
      this.#failures.set(outcome.key, result);
    }
    return result;
  }
}
