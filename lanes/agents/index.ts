import type { Agent } from "../../config/config.ts";
import { acp } from "./acp.ts";
import type { Adapter, AgentResult, AskCall, BuildCall, Call, Run } from "./agent.ts";
import { type AgentCheck, type CheckPlace, checkSetup } from "./check.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { command } from "./command.ts";
import { gemini } from "./gemini.ts";
import { addUsage } from "./usage.ts";

export type { AgentCheck };

const ADAPTERS: Record<Agent["cli"], Adapter> = { claude, codex, gemini, acp, command };

/** Runs a builder in its worktree. Never rejects. */
export function build(call: BuildCall): Promise<AgentResult> {
  return settle(call, async (adapter) => {
    const first = await adapter.build(call);
    const neverBegan = !first.engaged && (first.outcome.kind === "failed" || first.outcome.kind === "misconfigured");
    if (!call.resume || !neverBegan) return first;
    const fresh = await adapter.build({ ...call, resume: undefined });
    // The zeros of a resume that never began must not turn an unknown figure into a known one.
    const spent = first.usage.inputTokens ? addUsage([first.usage, fresh.usage]) : {};
    return { ...fresh, usage: { ...fresh.usage, ...spent }, durationMs: first.durationMs + fresh.durationMs };
  });
}

/** Asks an isolated agent one question. Never rejects. */
export function ask(call: AskCall): Promise<AgentResult> {
  return settle(call, (adapter) => adapter.ask(call));
}

/** What still reaches this agent as a reviewer, in words for the owner. */
export function leaks(agent: Agent): string[] {
  return ADAPTERS[agent.cli].leaks(agent);
}

/** Whether an agent is ready for a night, found out without calling a model. Never rejects. */
export async function checkAgent(agent: Agent, place: CheckPlace): Promise<AgentCheck[]> {
  try {
    return await checkSetup(agent, place, ADAPTERS[agent.cli].setup);
  } catch (error) {
    return [{ topic: "installed", status: "problem", detail: `could not be checked: ${error}` }];
  }
}

async function settle({ agent }: Call, run: (adapter: Adapter) => Promise<Run>): Promise<AgentResult> {
  const startedAt = performance.now();
  try {
    const { engaged: _, ...result } = await run(ADAPTERS[agent.cli]);
    return result;
  } catch (error) {
    // Only the machine gets here: a full disk, a folder that cannot be made.
    const outcome = { kind: "unavailable", reason: `${agent.name} could not be run: ${error}` } as const;
    return { outcome, text: "", model: agent.model, usage: {}, durationMs: Math.round(performance.now() - startedAt) };
  }
}
