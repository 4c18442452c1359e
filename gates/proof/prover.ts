import { digest } from "../../common/digest.ts";
import type { Config, Gate } from "../../config/config.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Proof, Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { rulesDigest } from "../contract/rules-digest.ts";
import type { Candidate } from "../land/candidate.ts";
import { checksAsGates, type Gatekeeper } from "../run/gatekeeper.ts";
import { createTrees, type Experiment, findSeparateFiles } from "./experiment.ts";
import { findTestGates } from "./gate-findings.ts";
import { findHelpers } from "./helpers.ts";
import { isInert } from "./inert-source.ts";
import { findMissingTests } from "./missing-tests.ts";
import { NearestTests } from "./nearest-tests.ts";
import { ProofRunner } from "./proof-runner.ts";
import { prove } from "./prove.ts";
import { type Sides, splitIntoSides } from "./sides.ts";
import { summarizeTestEdits } from "./test-edits.ts";

const PROOFS_REMEMBERED = 500;

export interface ProverParts {
  ledger: Ledger;
  clone: Clone;
  gatekeeper: Gatekeeper;
  /** A function, because a reload replaces the config. */
  config: () => Config;
}

/** A candidate as the merge queue would stack it on `base`. */
export interface ProofTarget extends Work {
  candidate: Candidate;
  isGatedAlone: boolean;
}

/** Finds out by running it what a change does to the tests, and the tests to the change. */
export class Prover {
  /** It shares the proof's runs of single files. */
  readonly nearestTests: NearestTests;
  readonly #parts: ProverParts;
  readonly #runner: ProofRunner;
  /** A builder's `nightmill check` has usually proved the very work that it then hands in. */
  readonly #proofs = new Map<string, Proof>();

  constructor(parts: ProverParts) {
    this.#parts = parts;
    this.#runner = new ProofRunner(parts.ledger, parts.gatekeeper);
    this.nearestTests = new NearestTests(parts, this.#runner);
  }

  recall(candidate: Pick<Candidate, "work" | "checks">): Proof | undefined {
    return this.#proofs.get(this.#keyOf(candidate));
  }

  /** Whether the changed test files can be run by themselves, which spares a run of the whole gates. */
  async canRunFileByFile({ commit }: Work, { tests }: Sides): Promise<boolean> {
    const { clone, config } = this.#parts;
    if (findTestGates(config().gates, this.#reportingGates()).some((gate) => !gate.tests)) return false;
    return findSeparateFiles(tests, await findHelpers(clone.git, commit, tests)) !== undefined;
  }

  /** It throws if a run is stopped or cannot run. */
  async prove(target: ProofTarget, signal: AbortSignal): Promise<Proof> {
    const { ledger, clone } = this.#parts;
    const { candidate, isGatedAlone } = target;
    const config = this.#parts.config();
    const sides = await splitIntoSides(clone.objects, target, candidate.taskFile);
    const helpers = await findHelpers(clone.git, target.commit, sides.tests);
    const trees = await createTrees(clone, target, sides, candidate);
    const experiment: Experiment = {
      ...sides,
      separateFiles: findSeparateFiles(sides.tests, helpers),
      run: (gate, tree, file) => this.#runner.run(gate, trees[tree], file, signal),
    };
    const { redBase } = ledger.factory;
    const proof = await prove(experiment, {
      gates: config.gates,
      reportingGates: this.#reportingGates(),
      checks: checksAsGates(candidate.checks, config),
      redGate: config.gates.find(({ name }) => redBase?.commit === target.base && redBase.gate === name),
      isGatedAlone,
      isInert: sides.tests.length > 0 && (await isInert(clone.objects, sides.source)),
      edits: await summarizeTestEdits(clone.objects, sides.tests, helpers),
    });
    if (this.#proofs.size >= PROOFS_REMEMBERED) this.#proofs.clear();
    this.#proofs.set(this.#keyOf(candidate), proof);
    return proof;
  }

  /**
   * Whether a test that ran on `base` did not run on `commit`, other than those that the tasks' proofs have accounted for.
   * Both have been gated, so this seldom runs anything.
   */
  async losesTests({ base, commit }: Work, tasks: string[], signal: AbortSignal): Promise<boolean> {
    const testsAt = async (gate: Gate, at: string, label: string) =>
      (await this.#runner.run(gate, { commit: at, base, label, tasks }, undefined, signal)).tests ?? [];
    const retired = tasks.flatMap((id) => this.#parts.ledger.task(id)?.proof?.retired ?? []);
    for (const gate of this.#reportingGates()) {
      const before = await testsAt(gate, base, "before the change");
      // Two tests may have one name, so each retired name accounts for one.
      for (const name of findMissingTests(before, await testsAt(gate, commit, "after the change"))) {
        if (!retired.includes(name)) return true;
        retired.splice(retired.indexOf(name), 1);
      }
    }
    return false;
  }

  settled(): Promise<void> {
    return this.#runner.settled();
  }

  #reportingGates(): Gate[] {
    return this.#parts.config().gates.filter(({ name }) => this.#parts.ledger.factory.gates[name]?.reportsTests);
  }

  #keyOf({ work, checks }: Pick<Candidate, "work" | "checks">): string {
    return digest(work.base, work.commit, checks, rulesDigest(this.#parts.config()));
  }
}
