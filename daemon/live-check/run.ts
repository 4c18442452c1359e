import { join } from "node:path";
import PQueue from "p-queue";
import { Failure } from "../../common/errors.ts";
import { dollars, toOneLine } from "../../common/format.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Agent } from "../../config/config.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { AgentOutcome, Usage } from "../../ledger/events/agent-run.ts";
import { remainingUsd } from "../host/budget.ts";
import { agentWait } from "../host/quota.ts";
import { tryBuilder } from "./builder.ts";
import {
  CALL_LIMIT_MS,
  callCapUsd,
  type LiveCallResult,
  type LiveCheckNeeds,
  listAgentRoles,
  type Role,
  settingsDigest,
} from "./call.ts";
import { tryReviewer } from "./reviewer.ts";
import { readAgentVersion } from "./version.ts";

export interface LiveCheckRequest {
  agent: string;
  role: Role;
  /** The settings and the cap that the owner was told of. */
  settings: string;
  capUsd: number;
}

export type LiveCheckReport =
  | { kind: "not-called"; reason: string; next?: string }
  | { kind: "interrupted" }
  | { kind: "called"; outcome: AgentOutcome["kind"]; failure?: string; model?: string; usage: Usage; log: string };

const QUOTED_CHARACTERS = 300;
/** The builders' trials share one worktree. */
const oneAtATime = new PQueue({ concurrency: 1 });

/** For `doctor --live`: makes one real call, and records it. The reply's text is a `LiveCheckReport` as JSON. */
export async function checkLive(needs: LiveCheckNeeds, request: LiveCheckRequest, signal: AbortSignal): Promise<Reply> {
  const agent = listAgentRoles(needs.config).find((tried) => tried.agent.name === request.agent)?.agent;
  if (!agent || settingsDigest(agent, needs.config) !== request.settings)
    throw new Failure("The running daemon has other settings for it than nightmill.yaml. Run: nightmill reload");
  const report = await oneAtATime.add(() => callAgent(needs, agent, request, signal));
  return { exit: 0, text: JSON.stringify(report) };
}

async function callAgent(
  needs: LiveCheckNeeds,
  agent: Agent,
  { role, settings, capUsd }: LiveCheckRequest,
  signal: AbortSignal,
): Promise<LiveCheckReport> {
  const { config, ledger, paths, sandbox } = needs;
  const { host, now } = needs.facts();
  // An agent that is out is tried all the same, since the owner may have just mended it.
  const wait = agentWait(agent, { ...host, outages: {} }, now);
  if (wait) return { kind: "not-called", reason: wait.reason, next: wait.next };
  const allowanceUsd = Math.min(capUsd, callCapUsd(config, remainingUsd(host, now)));
  const version = await readAgentVersion(agent, { sandbox, checkout: paths.checkout });
  const log = join(paths.logs, "doctor", `${now}-${agent.name.replace(/[^\w.-]+/g, "-")}-${role}.log`);
  const call = { agent, allowanceUsd, logFile: log, limits: { totalMs: CALL_LIMIT_MS }, signal };
  const tried = await (role === "builder" ? tryBuilder : tryReviewer)(needs, call);

  const { outcome, usage, model, quota, durationMs } = tried.result;
  const failure = describeFailure(tried, allowanceUsd);
  const { name, vendor, pool } = agent;
  // This kind of event is a model call outside any build, so the budget, the quota pools and `stats` all count it.
  ledger.append({
    kind: "review.called",
    role: `trial ${role}`,
    answered: !failure,
    ...{ agent: name, vendor, pool, model, ...usage, outcome, quota, durationMs, log },
  });
  if (signal.aborted) return { kind: "interrupted" };
  ledger.append({ kind: "agent.tried", agent: name, role, passed: !failure, settings, version });
  return { kind: "called", outcome: outcome.kind, failure: failure && maskSecrets(failure), model, usage, log };
}

function describeFailure({ result: { outcome, text }, shortfall }: LiveCallResult, capUsd: number): string | undefined {
  if (outcome.kind === "stopped") return `It was stopped at its cap of ${dollars(capUsd)}`;
  if (outcome.kind !== "finished") return outcome.reason;
  const said = toOneLine(maskSecrets(text)).slice(-QUOTED_CHARACTERS);
  return shortfall && `${shortfall}. ${said ? `It said: ${said}` : "It said nothing"}`;
}
