import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Agent } from "../../config/config.ts";
import { acp } from "./acp.ts";
import type { Adapter, AdapterResult, AgentCall, AgentResult, AskCall, BuildCall } from "./agent.ts";
import { findUncapped, toRefusal } from "./billing.ts";
import { type AgentCheck, type CheckContext, checkSetup } from "./check.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { command } from "./command.ts";
import { findUndecidedRoute } from "./gateways.ts";
import { gemini } from "./gemini.ts";
import { notStarted } from "./run.ts";
import { addUsage } from "./usage.ts";

export type { AgentCheck };

const ADAPTERS: Record<Agent["cli"], Adapter> = { claude, codex, gemini, acp, command };

/** Runs a builder in its worktree. Never rejects. */
export function build(call: BuildCall): Promise<AgentResult> {
  return runAdapter(call, "builder", async (adapter) => {
    const first = await adapter.build(call);
    const neverStarted =
      !first.responded && (first.outcome.kind === "failed" || first.outcome.kind === "misconfigured");
    if (!call.resume || !neverStarted) return first;
    const fields = { ...logFieldsOf(call), session: call.resume.session.id, outcome: first.outcome.kind };
    log.warn(fields, "resume failed, starting a new conversation");
    const fresh = await adapter.build({ ...call, resume: undefined });
    // A resume that never started reports zeros, which must not make unknown usage look known.
    const spent = first.usage.inputTokens ? addUsage([first.usage, fresh.usage]) : {};
    return { ...fresh, usage: { ...fresh.usage, ...spent }, durationMs: first.durationMs + fresh.durationMs };
  });
}

/** Sends one request to an isolated agent, and parses its answer. Never rejects. */
export function ask(call: AskCall): Promise<AgentResult> {
  return runAdapter(call, call.role, (adapter) => adapter.ask({ ...call, material: maskSecrets(call.material) }));
}

/** What this agent can still see or do as a reviewer despite its isolation, described for the owner. */
export function listIsolationGaps(agent: Agent): string[] {
  return ADAPTERS[agent.cli].listIsolationGaps(agent);
}

/** Checks that an agent is installed and logged in, without calling a model. Never rejects. */
export async function checkAgent(agent: Agent, context: CheckContext): Promise<AgentCheck[]> {
  try {
    return await checkSetup(agent, context, ADAPTERS[agent.cli].setup);
  } catch (error) {
    return [{ topic: "installed", status: "problem", detail: `could not be checked: ${error}` }];
  }
}

const logFieldsOf = ({ agent, task, attempt, logFile }: AgentCall) => ({ agent: agent.name, task, attempt, logFile });

async function runAdapter(
  call: AgentCall,
  role: string,
  run: (adapter: Adapter) => Promise<AdapterResult>,
): Promise<AgentResult> {
  const { agent } = call;
  const startedAt = performance.now();
  try {
    const refusal = findUndecidedRoute(agent) ?? findUncapped(agent);
    const result = refusal ? notStarted(toRefusal(refusal)) : await run(ADAPTERS[agent.cli]);
    const { outcome, model, durationMs } = result;
    // The outcome's reason is left to the agent's log file, because it may quote the prompt.
    log.info({ ...logFieldsOf(call), role, model, outcome: outcome.kind, durationMs }, "agent run ended");
    return result;
  } catch (error) {
    log.error({ ...logFieldsOf(call), role, reason: messageOf(error) }, "agent could not run");
    // Only infrastructure errors get here, such as a full disk or a folder that cannot be created.
    const outcome = { kind: "unavailable", reason: `${agent.name} could not be run: ${error}` } as const;
    return { outcome, text: "", model: agent.model, usage: {}, durationMs: Math.round(performance.now() - startedAt) };
  }
}
