import type { Agent, Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { jsonSchemaOf, type Prompt } from "../../gates/review/prompts.ts";
import type { ReviewCall } from "../../gates/review/request.ts";
import { TreeExport } from "../../gates/review/tree-export.ts";
import type { AskCall } from "../../lanes/agents/agent.ts";
import type { Answer } from "../../lanes/agents/answer.ts";
import { ask } from "../../lanes/agents/index.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { noteUsage } from "../host/budget.ts";

/** Stands where a task's id would, in a call for `nightmill plan`. */
export const COMMAND_ID = "_plan";

export interface CallNeeds {
  config: Config;
  paths: Pick<Paths, "checkout" | "logs">;
  ledger: Ledger;
  sandbox: Sandbox;
  objects: Objects;
}

export interface Question {
  agent: Agent;
  prompt: Prompt<unknown>;
  material: string;
  /** The commit whose files the agent may read. With none, it has no tools. */
  commit?: string;
  /** The task whose dollar cap binds the call. A call for no task has `allowanceUsd` instead. */
  task?: string;
  allowanceUsd?: number;
  attempt: number;
  log: string;
}

/** Makes one call that can change nothing. The caller records `call`, together with what follows from the answer. */
export async function askReadOnly(
  needs: CallNeeds,
  { agent, prompt, material, commit, task, allowanceUsd, attempt, log }: Question,
  signal: AbortSignal,
): Promise<Answer & { call: ReviewCall }> {
  const { config, paths, sandbox, objects } = needs;
  const { role, instructions } = prompt;
  const { name, vendor, pool } = agent;
  const who = { kind: "review.called" as const, task, role, agent: name, vendor, pool, log };
  const startedAt = Date.now();
  const onUsage: AskCall["onUsage"] = (usage, model) => {
    const soFar = { ...who, ...usage, model, durationMs: Date.now() - startedAt };
    return noteUsage(needs, { ...soFar, answered: false, outcome: { kind: "stopped" } });
  };
  const tree = commit ? new TreeExport({ objects, commit }, []) : undefined;
  try {
    const { answer, answerError, outcome, usage, model, quota, durationMs } = await ask({
      ...{ agent, sandbox, role, instructions, material, attempt, allowanceUsd, signal },
      task: task ?? COMMAND_ID,
      checkout: paths.checkout,
      schema: jsonSchemaOf(prompt),
      readFolder: await tree?.folder("written"),
      allowsProse: true,
      logFile: log,
      limits: { totalMs: config.limits.build, silenceMs: config.limits.silence },
      onUsage,
    });
    return {
      answer,
      answerError,
      call: { ...who, ...usage, model, outcome, quota, durationMs, answered: answer !== undefined },
    };
  } finally {
    // A folder that cannot be removed must not lose an answer that was paid for.
    await tree?.remove().catch(() => {});
  }
}
