import { digest } from "../../common/digest.ts";
import { MINUTE_MS } from "../../common/duration.ts";
import type { Agent, Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import { listStandInsFor } from "../../gates/review/independence.ts";
import type { AgentResult } from "../../lanes/agents/agent.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Facts } from "../plan/world.ts";

/** Stands where a task's id would. */
export const TRIAL_ID = "_doctor";
export const CALL_LIMIT_MS = 5 * MINUTE_MS;

/** Enough for the first request of the dearest models, most of which is their CLI's own prompt. */
const CALL_USD = 1;

/** `leftUsd` is the day's. With nothing left, only an agent that is not billed by use is called. */
export const callCapUsd = ({ budget }: Config, leftUsd: number): number =>
  Math.min(CALL_USD, budget.usd_per_task, leftUsd > 0 ? leftUsd : CALL_USD);

export type Role = "builder" | "reviewer";

export interface LiveCheckNeeds {
  config: Config;
  paths: Paths;
  ledger: Ledger;
  sandbox: Sandbox;
  executor: Executor;
  clone: Clone;
  trunk: Pick<Trunk, "requireHead">;
  facts(): Facts;
}

export interface LiveCall {
  agent: Agent;
  allowanceUsd: number;
  logFile: string;
  limits: { totalMs: number };
  signal: AbortSignal;
}

export interface LiveCallResult {
  result: AgentResult;
  /** What the agent left undone, if anything. */
  shortfall?: string;
}

/** Every agent that a night could call, once for each of its roles. */
export function listAgentRoles(config: Config): { agent: Agent; role: Role }[] {
  const { agents, tiers, research, review } = config;
  const builders = new Set([...Object.values(tiers).flat(), ...research.agents]);
  const named = [...review.reviewers, ...(review.shadow ? [review.shadow.reviewer] : [])].flatMap(
    (name) => agents[name] ?? [],
  );
  const standIns = [...builders].flatMap((builder) => listStandInsFor(builder, config).slice(0, 1));
  const reviewers = new Map([...named, ...standIns].map((agent) => [agent.name, agent]));
  return [
    ...[...builders].map((agent) => ({ agent, role: "builder" as const })),
    ...[...reviewers.values()].map((agent) => ({ agent, role: "reviewer" as const })),
  ];
}

/** A digest of the settings that decide whether an agent works. A new price or pool does not. */
export const settingsDigest = ({ cli, command, model, env }: Agent, { sandbox }: Config): string =>
  digest(cli, command, model, env, sandbox === "off");
