import { randomUUID } from "node:crypto";
import { HOUR_MS } from "../../common/duration.ts";
import { messageOf } from "../../common/errors.ts";
import { listSome } from "../../common/format.ts";
import type { Config, Gate } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { FileChange } from "../../lanes/git/objects.ts";
import { readCopiedFiles } from "../../lanes/workspace/copied-files.ts";
import { recipeOf } from "../../lanes/workspace/workspace.ts";
import { checkName, type GatePurpose, isCheck } from "../../ledger/events/factory.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { cacheKeys } from "./cache-key.ts";
import { runUntilCertain } from "./flakiness.ts";
import { describeGate, type GateOutcome, type GateRun, GateRunner, keyOnBase } from "./gate-runner.ts";
import { RewriteFilter } from "./rewrites.ts";
import { SharedRuns } from "./shared-runs.ts";

const PASSED_EVERY_GATE = Symbol("passed every gate");

/** A commit whose exact tree passed every gate. Only the gatekeeper makes one, and nothing else can be pushed. */
export interface Gated {
  readonly [PASSED_EVERY_GATE]: true;
  readonly commit: string;
}

export interface GateTarget {
  commit: string;
  /** The branch's head under `commit`. */
  base: string;
  purpose: GatePurpose;
  /** The tasks in it, with their `check:` commands. */
  members: { id: string; checks: string[] }[];
}

export interface Green {
  kind: "green";
  gated: Gated;
  /** One entry for each gate and each check; `cached` ones were not run again. */
  evidence: { gate: string; tail: string; cached: boolean }[];
  durationMs: number;
}

/** This tree cannot land as it is. */
export interface Red {
  kind: "red";
  gate: string;
  /** For a `check:`, the tasks that ask for it. */
  askedBy?: string[];
  reason: string;
  evidence: string;
  log: string;
  startedAt: number;
  /** Set if the gate passed, but only after it had rewritten these files. */
  rewrites?: FileChange[];
}

export type GateResult = Green | Red | Extract<GateOutcome, { kind: "could-not-run" | "stopped" }>;

export interface GatekeeperParts {
  ledger: Ledger;
  clone: Clone;
  executor: Executor;
  paths: Pick<Paths, "checkout" | "logs">;
  /** A function, because a reload replaces the config. */
  config: () => Config;
}

const RECENT_MS = HOUR_MS;
const REWRITES_REMEMBERED = 100;

/** Decides whether a commit passes, running only what has not passed on its tree before. */
export class Gatekeeper {
  readonly runner: GateRunner;
  readonly #parts: GatekeeperParts;
  readonly #rewriteFilter: RewriteFilter;
  readonly #runs = new SharedRuns<GateOutcome>();
  /** By key, the passes that rewrote files. They stay out of the gate cache, since their trees must not land. */
  readonly #rewritingPasses = new Map<string, GateOutcome>();

  constructor(parts: GatekeeperParts) {
    this.#parts = parts;
    this.runner = new GateRunner(parts.ledger, parts.executor, parts.paths.logs);
    this.#rewriteFilter = new RewriteFilter({
      objects: parts.clone.objects,
      runner: this.runner,
      onBase: this.#onBase,
    });
  }

  /** Never rejects. The closing audit uses no cached pass, and starts from an empty worktree. */
  gate(target: GateTarget, signal: AbortSignal): Promise<GateResult> {
    return this.#gate(target, signal, target.purpose !== "audit").catch(couldNotRun);
  }

  /**
   * The base's cached pass may be out of date, as when a fixture has expired or a server has gone down. Unless the
   * gate has passed somewhere since it began to fail, this runs it on the base again. Nothing if the base passes.
   */
  async recheckBase(
    { gate: name, startedAt }: Red,
    base: string,
    signal: AbortSignal,
  ): Promise<Exclude<GateResult, Green> | undefined> {
    const gate = this.#parts.config().gates.find((one) => one.name === name);
    if (!gate || this.runner.hasPassedSince(gate, startedAt)) return undefined;
    const target = { commit: base, base, purpose: "base" as const, members: [] };
    return unlessGreen(await this.#gate(target, signal, false, [gate]).catch(couldNotRun));
  }

  /** Runs only these gates. Nothing if they pass, since that is not enough to land. */
  async findRed(
    target: GateTarget,
    gates: Gate[],
    signal: AbortSignal,
  ): Promise<Exclude<GateResult, Green> | undefined> {
    const ordered = this.#orderedGates(target).filter((gate) => gates.includes(gate));
    return unlessGreen(await this.#gate(target, signal, true, ordered).catch(couldNotRun));
  }

  /** Whether every gate is cached or running already, so that gating would start no process. */
  async isFree(target: GateTarget): Promise<boolean> {
    const runs = await this.runsFor(target, this.#orderedGates(target));
    return runs.every((run) => this.isRunFree(run));
  }

  isRunFree(run: GateRun): boolean {
    return this.#runs.has(run.key) || this.#isCached(run);
  }

  settled(): Promise<void> {
    return this.#runs.settled();
  }

  async #gate(
    target: GateTarget,
    signal: AbortSignal,
    usesCache: boolean,
    gates = this.#orderedGates(target),
  ): Promise<GateResult> {
    const { commit, purpose, members } = target;
    const startedAt = Date.now();
    const evidence: Green["evidence"] = [];
    for (const run of await this.runsFor(target, gates)) {
      const { gate, tasks } = run;
      if (usesCache && this.#isCached(run)) {
        const partial = gate.ignores.length > 0 || undefined;
        this.#parts.ledger.append({ kind: "gate.reused", gate: gate.name, commit, purpose, tasks, partial });
        evidence.push({ gate: gate.name, tail: "", cached: true });
        continue;
      }
      const outcome = await this.#outcomeOf(run, signal);
      if (outcome.kind === "stopped" || outcome.kind === "could-not-run") return outcome;
      if (outcome.kind === "failed" || outcome.rewrites.length > 0) return redOf(gate, outcome, members);
      evidence.push({ gate: gate.name, tail: outcome.tail, cached: false });
    }
    return {
      kind: "green",
      gated: { [PASSED_EVERY_GATE]: true, commit },
      evidence,
      durationMs: Date.now() - startedAt,
    };
  }

  async #outcomeOf(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    const ownKey = keyOnBase(run.key, run.workspace.base);
    const remembered = this.#rewritingPasses.get(ownKey);
    if (remembered) return remembered;
    const outcome = (await this.#runs.join(run.key, (shared) => this.#settle(run, shared), signal)) ?? {
      kind: "stopped",
    };
    // The shared run was on another base, and read it.
    const isForOtherBase = "key" in outcome && outcome.key !== run.key && outcome.key !== ownKey;
    return isForOtherBase ? this.#outcomeOf(run, signal) : outcome;
  }

  async #settle(run: GateRun, signal: AbortSignal): Promise<GateOutcome> {
    const { ledger } = this.#parts;
    const certain = await runUntilCertain({ ledger, runner: this.runner, onBase: this.#onBase }, run, signal);
    const outcome = certain.kind === "passed" ? await this.#rewriteFilter.filter(run, certain, signal) : certain;
    if (outcome.kind !== "passed") return outcome;
    if (outcome.rewrites.length > 0) {
      if (this.#rewritingPasses.size >= REWRITES_REMEMBERED) this.#rewritingPasses.clear();
      this.#rewritingPasses.set(keyOnBase(run.key, run.workspace.base), outcome);
    } else if (!ledger.hasGateOutcome(outcome.key, "passed")) {
      ledger.append({ kind: "gate.confirmed", gate: run.gate.name, commit: run.workspace.commit, key: outcome.key });
    }
    return outcome;
  }

  readonly #onBase = async (run: GateRun): Promise<GateRun> => {
    const { base } = run.workspace;
    const [onBase = run] = await this.runsFor({ commit: base, base, purpose: "base", members: [] }, [run.gate]);
    return onBase;
  };

  #isCached({ key, workspace }: GateRun): boolean {
    return [key, keyOnBase(key, workspace.base)].some((stored) => this.#parts.ledger.hasGateOutcome(stored, "passed"));
  }

  /** The run of each gate on the target, with its cache key. */
  async runsFor({ commit, base, purpose, members }: GateTarget, gates: Gate[]): Promise<GateRun[]> {
    const { ledger, clone, paths } = this.#parts;
    const recipe = recipeOf(this.#parts.config(), ledger.factory);
    if (purpose === "audit") recipe.generation = randomUUID();
    const { setupLimits: _, ...decisive } = recipe;
    const surroundings = [decisive, readCopiedFiles(paths.checkout, recipe.copy).fingerprint, clone.tags];
    const keys = await cacheKeys(clone.objects, commit, gates, surroundings);
    const tasks = members.map(({ id }) => id);
    return [...keys].map(([gate, key]) => ({ gate, key, workspace: { commit, base, recipe }, purpose, tasks }));
  }

  /** Those that are likeliest to fail, and quickest, come first. */
  #orderedGates({ members }: GateTarget): Gate[] {
    const config = this.#parts.config();
    const checks = checksAsGates(
      members.flatMap((member) => member.checks),
      config,
    );
    const history = (gate: Gate) => this.#parts.ledger.factory.gates[gate.name] ?? {};
    const failedLately = (gate: Gate) => Number((history(gate).failedAt ?? 0) > Date.now() - RECENT_MS);
    // A gate that has yet to pass may be the slowest. A task's own check is the likeliest to fail.
    const cost = (gate: Gate) => (isCheck(gate.name) ? 0 : (history(gate).durationMs ?? gate.timeout));
    return [...config.gates, ...checks].sort((a, b) => failedLately(b) - failedLately(a) || cost(a) - cost(b));
  }
}

/** Each distinct `check:` that is not one of the gates already. */
export const checksAsGates = (checks: string[], config: Config): Gate[] =>
  [...new Set(checks)]
    .filter((run) => !config.gates.some((gate) => gate.run === run))
    .map((run) => ({ name: checkName(run), run, ignores: [], exclusive: false, timeout: config.limits.check }));

const unlessGreen = (result: GateResult) => (result.kind === "green" ? undefined : result);

const couldNotRun = (error: unknown): GateResult => ({ kind: "could-not-run", reason: messageOf(error) });

function redOf(gate: Gate, outcome: Extract<GateOutcome, { key: string }>, members: GateTarget["members"]): Red {
  const askedBy = members
    .filter(({ checks }) => checks.some((check) => checkName(check) === gate.name))
    .map(({ id }) => id);
  const { log, startedAt, rewrites } = outcome;
  const red = {
    kind: "red" as const,
    gate: gate.name,
    askedBy: askedBy.length > 0 ? askedBy : undefined,
    log,
    startedAt,
  };
  const evidence = `$ ${gate.run}\n${outcome.kind === "failed" ? outcome.report : outcome.tail}`;
  if (outcome.kind === "failed") return { ...red, reason: outcome.reason, evidence };
  const name = rewrites.every(({ isBySetup }) => isBySetup) ? "setup" : describeGate(gate);
  return { ...red, reason: `${name} rewrites ${listSome(rewrites.map(({ path }) => path))}`, evidence, rewrites };
}
