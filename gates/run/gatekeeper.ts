import { HOUR_MS } from "../../common/duration.ts";
import { messageOf } from "../../common/errors.ts";
import type { Config, Gate } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { copiedFingerprint } from "../../lanes/workspace/copied-files.ts";
import { recipeOf } from "../../lanes/workspace/workspace.ts";
import type { GatePurpose } from "../../ledger/events/factory.ts";
import { checkName, isCheck } from "../../ledger/events/factory.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { cacheKeys } from "./cache-key.ts";
import { type GateOutcome, GateRunner } from "./gate-runner.ts";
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

export interface Red {
  kind: "red";
  gate: string;
  /** For a `check:`, the tasks that ask for it. */
  askedBy?: string[];
  reason: string;
  evidence: string;
  log: string;
}

export type GateResult = Green | Red | Extract<GateOutcome, { kind: "could-not-run" | "stopped" }>;

export interface GatekeeperParts {
  ledger: Ledger;
  objects: Objects;
  executor: Executor;
  paths: Pick<Paths, "checkout" | "logs">;
  /** A function, because a reload replaces the config. */
  config: () => Config;
}

const RECENT_MS = HOUR_MS;

/** Decides whether a commit passes, running only what has not passed on its tree before. */
export class Gatekeeper {
  readonly #parts: GatekeeperParts;
  readonly #runner: GateRunner;
  readonly #runs = new SharedRuns<GateOutcome>();

  constructor(parts: GatekeeperParts) {
    this.#parts = parts;
    this.#runner = new GateRunner(parts.ledger, parts.executor, parts.paths.logs);
  }

  /** Never rejects. */
  gate(target: GateTarget, signal: AbortSignal): Promise<GateResult> {
    return this.#gate(target, signal).catch((error) => ({ kind: "could-not-run", reason: messageOf(error) }));
  }

  async #gate(target: GateTarget, signal: AbortSignal): Promise<GateResult> {
    const { ledger } = this.#parts;
    const { commit, base, purpose, members } = target;
    const tasks = members.map(({ id }) => id);
    const workspace = { commit, base, recipe: recipeOf(this.#parts.config()) };
    const startedAt = Date.now();
    const evidence: Green["evidence"] = [];
    for (const [gate, key] of await this.#keys(target)) {
      if (ledger.hasGateOutcome(key, "passed")) {
        ledger.append({ kind: "gate.reused", gate: gate.name, commit, purpose, tasks });
        evidence.push({ gate: gate.name, tail: "", cached: true });
        continue;
      }
      const run = () =>
        this.#runs.join(key, (shared) => this.#runner.run({ gate, key, workspace, purpose, tasks }, shared), signal);
      let outcome = await run();
      // A red base stops the factory and pays for a repair, so it is run a second time too.
      if (outcome?.kind === "failed" && (purpose === "base" || ledger.factory.gates[gate.name]?.flaky))
        outcome = await run();
      if (!outcome) return { kind: "stopped" };
      if (outcome.kind === "failed") {
        const askedBy = members
          .filter(({ checks }) => checks.some((check) => checkName(check) === gate.name))
          .map(({ id }) => id);
        const red = {
          gate: gate.name,
          reason: outcome.reason,
          evidence: `$ ${gate.run}\n${outcome.tail}`,
          log: outcome.log,
        };
        return { kind: "red", ...red, askedBy: askedBy.length > 0 ? askedBy : undefined };
      }
      if (outcome.kind !== "passed") return outcome;
      evidence.push({ gate: gate.name, tail: outcome.tail, cached: false });
    }
    return {
      kind: "green",
      gated: { [PASSED_EVERY_GATE]: true, commit },
      evidence,
      durationMs: Date.now() - startedAt,
    };
  }

  /** Whether every gate is cached or running already, so that gating would start no process. */
  async isFree(target: GateTarget): Promise<boolean> {
    const keys = [...(await this.#keys(target)).values()];
    return keys.every((key) => this.#runs.has(key) || this.#parts.ledger.hasGateOutcome(key, "passed"));
  }

  settled(): Promise<void> {
    return this.#runs.settled();
  }

  /** The gates with their cache keys. Those that are likeliest to fail, and quickest, come first. */
  #keys({ commit, members }: GateTarget): Promise<Map<Gate, string>> {
    const { ledger, objects, paths } = this.#parts;
    const config = this.#parts.config();
    const checks = [...new Set(members.flatMap((member) => member.checks))]
      .filter((run) => !config.gates.some((gate) => gate.run === run))
      .map((run) => ({ name: checkName(run), run, ignores: [], exclusive: false, timeout: config.limits.check }));
    const history = (gate: Gate) => ledger.factory.gates[gate.name] ?? {};
    const failedLately = (gate: Gate) => Number((history(gate).failedAt ?? 0) > Date.now() - RECENT_MS);
    // A gate that has yet to pass may be the slowest. A task's own check is the likeliest to fail.
    const cost = (gate: Gate) => (isCheck(gate.name) ? 0 : (history(gate).durationMs ?? gate.timeout));
    const ordered = [...config.gates, ...checks].sort((a, b) => failedLately(b) - failedLately(a) || cost(a) - cost(b));
    return cacheKeys(objects, commit, ordered, [config.setup, copiedFingerprint(paths.checkout, config.copy)]);
  }
}
