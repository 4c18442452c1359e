import type { Config, Gate } from "../../config/config.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Gatekeeper, GateResult, GateTarget, Green, Red } from "../run/gatekeeper.ts";
import { namesOf, ranAndPassed } from "./experiment.ts";
import { LastFailures } from "./last-failures.ts";
import { findNearestFiles, type NearFile } from "./nearest-files.ts";
import type { ProofRun, ProofRunner, ProofTree } from "./proof-runner.ts";

/** A gate that takes less than this gives its own answer soon enough. */
const QUICK_MS = 10_000;
/** What a gate that has yet to pass is taken to need. */
const UNKNOWN_MS = 120_000;
const FILES_MAX = 8;
/** As shares of the gate's own time: when no more files are started, and when a running one is given up. */
const START_SHARE = 0.1;
const STOP_SHARE = 0.25;
const TREES_REMEMBERED = 500;

interface NearestParts {
  ledger: Ledger;
  clone: Clone;
  gatekeeper: Gatekeeper;
  config: () => Config;
}

export interface NearestTarget extends GateTarget {
  /** The commit under the change: `base`, or the top of the merge queue. */
  tip: string;
  task: string;
}

/** Gives `nightmill check` a red answer without the wait for a slow gate. It never gives a green one. */
export class NearestTests {
  readonly lastFailures: LastFailures;
  readonly #parts: NearestParts;
  readonly #runner: ProofRunner;
  /** The keys of the gate runs that were spared. Whoever checks such a tree again gets the whole gate. */
  readonly #answered = new Set<string>();
  /** The commands and files that were given up, since trying them again would only delay the gate. */
  readonly #tooSlow = new Set<string>();

  constructor(parts: NearestParts, runner: ProofRunner) {
    this.#parts = parts;
    this.#runner = runner;
    this.lastFailures = new LastFailures(parts.ledger);
  }

  /** Nothing if the whole gates have to decide. */
  async findRed(target: NearestTarget, signal: AbortSignal): Promise<Exclude<GateResult, Green> | undefined> {
    const { gatekeeper, clone, ledger } = this.#parts;
    const { gates } = this.#parts.config();
    const isQuick = (gate: Gate) => this.#durationOf(gate) < QUICK_MS;
    const slow = gates.filter((gate) => gate.tests && !isQuick(gate));
    const runs = (await gatekeeper.runsFor(target, slow)).filter(
      (run) => !gatekeeper.isRunFree(run) && !this.#answered.has(run.key),
    );
    if (runs.length === 0) return undefined;
    const { inGate, alone } = this.lastFailures.of(target.task);
    const files = await findNearestFiles(clone, { base: target.tip, commit: target.commit }, `${alone}\n${inGate}`);
    if (files.length === 0) return undefined;

    // A quick gate answers sooner still, and what a gate rewrites may be what the tests need.
    const first = gates.filter((gate) => isQuick(gate) || ledger.factory.gates[gate.name]?.rewrites);
    const early = await gatekeeper.findRed(target, first, signal);
    if (early) return early;
    for (const { gate, key } of runs.filter((run) => !gatekeeper.isRunFree(run))) {
      const red = await this.#tryFiles(gate, files, target, signal);
      if (!red) continue;
      if (this.#answered.size >= TREES_REMEMBERED) this.#answered.clear();
      this.#answered.add(key);
      this.lastFailures.noteAlone(target.task, red.evidence);
      return red;
    }
    return undefined;
  }

  async #tryFiles(gate: Gate, files: NearFile[], target: NearestTarget, signal: AbortSignal): Promise<Red | undefined> {
    const { commit, tip, base, task } = target;
    const { inGate } = this.lastFailures.of(task);
    const startedAt = Date.now();
    const timeLeft = (share: number) => startedAt + this.#durationOf(gate) * share - Date.now();
    const shared = { base, tasks: [task], isAwaited: true };
    const after = { ...shared, commit, label: "nearest tests", repeatsFailure: true };
    const before = { ...shared, commit: tip, label: "before the change" };
    // A new file cannot be tried on the base, so its failure counts only if the gate has shown the same.
    const mayCount = ({ path, isNew }: NearFile) =>
      !this.#tooSlow.has(idOf(gate, path)) && (!isNew || inGate.includes(path));

    for (const { path, isNew } of files.filter(mayCount).slice(0, FILES_MAX)) {
      const run = timeLeft(START_SHARE) > 0 && (await this.#runWithin(timeLeft(STOP_SHARE), gate, after, path, signal));
      if (!run) break;
      if (!run.failure) continue;
      if (!failsAsInGate(run, inGate)) {
        const onBase = isNew ? undefined : await this.#runner.run(gate, before, path, signal).catch(() => undefined);
        if (!onBase || !ranAndPassed(onBase) || !(await this.#isPartOfGate(gate, run, onBase, base))) continue;
      }
      const { reason, report, log } = run.failure;
      return {
        ...{ kind: "red", gate: gate.name, log, startedAt, evidence: `$ ${run.command}\n${report}` },
        reason: `${reason}. Only the tests nearest to the change were run; check again with no edit to run them all`,
      };
    }
    return undefined;
  }

  /** Nothing if it is too slow, or cannot run, which the gate will then explain. A failure is worth the time to confirm. */
  async #runWithin(
    limitMs: number,
    gate: Gate,
    tree: ProofTree,
    path: string,
    signal: AbortSignal,
  ): Promise<ProofRun | undefined> {
    const limit = new AbortController();
    const timer = setTimeout(() => {
      this.#tooSlow.add(idOf(gate, path));
      limit.abort();
    }, limitMs);
    const liftLimit = () => clearTimeout(timer);
    return this.#runner
      .run(gate, { ...tree, onFailure: liftLimit }, path, AbortSignal.any([signal, limit.signal]))
      .catch(() => undefined)
      .finally(liftLimit);
  }

  /** `tests` runs any file that it is given, and the gate may leave out that file, or some of its tests. Only names can show that. */
  async #isPartOfGate(gate: Gate, failed: ProofRun, onBase: ProofRun, base: string): Promise<boolean> {
    const whole = await this.#runner.recall(gate, { commit: base, base, label: "", tasks: [] });
    if (!whole?.tests || !onBase.tests) return true;
    const inGate = new Set(namesOf(whole, "passed"));
    const old = namesOf(onBase, "passed");
    const broken = namesOf(failed, "failed").filter((name) => old.includes(name));
    // A new test, or a file that no longer loads, is vouched for by all the old tests of its file.
    return broken.some((name) => inGate.has(name)) || old.every((name) => inGate.has(name));
  }

  #durationOf({ name }: Gate): number {
    return this.#parts.ledger.factory.gates[name]?.durationMs ?? UNKNOWN_MS;
  }
}

const idOf = ({ tests }: Gate, path: string): string => `${tests}\0${path}`;

/** A test that fails in the very words that it did in the whole gate does not fail for being run alone. */
const failsAsInGate = ({ tests = [] }: ProofRun, inGate: string): boolean =>
  tests.some(({ name, message }) => message && inGate.includes(`FAIL ${name}`) && inGate.includes(message));
