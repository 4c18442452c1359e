import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { parseClosingMessage } from "../../lanes/executor/closing-message.ts";
import type { BuildListener, BuildRequest } from "../../lanes/executor/executor.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import { recipeOf } from "../../lanes/workspace/workspace.ts";
import { newRecord } from "../../ledger/records/task.ts";
import { noteUsage } from "../host/budget.ts";
import type { StepOf } from "../plan/step.ts";
import { startedLine } from "../tasks/started-line.ts";
import { maskTokens } from "../tasks/task-secrets.ts";
import { briefingFor } from "./briefing.ts";
import { answerBuilder, type BuilderRequestNeeds } from "./builder-requests.ts";
import { buildRunOf, type SaveWorkNeeds, saveWork } from "./save-work.ts";

/** A program's message is all that it printed, and only the end of that is read. */
const MESSAGE_CHARACTERS = 16_000;

export interface BuildNeeds extends SaveWorkNeeds, BuilderRequestNeeds {
  config: Config;
  paths: Paths;
  clone: Clone;
}

/** One run of a builder in a lane. The lane is free again when this ends. */
export async function build(needs: BuildNeeds, step: StepOf<"build">, signal: AbortSignal): Promise<void> {
  const { task, lane, agent, tier, head } = step;
  const { ledger, executor, paths, config } = needs;
  const { id } = task;
  const before = ledger.task(id) ?? newRecord(id);
  const attempt = before.totals.failures + 1;
  const startedAt = Date.now();
  const log = newLogFile(paths.logs, { task: id }, `attempt-${attempt}`);
  const facts = { task: id, attempt, lane, agent: agent.name, vendor: agent.vendor, model: agent.model, log };
  const line = startedLine(task);
  ledger.append({ kind: "build.started", ...facts, ...line, tier, commit: head });

  const run = buildRunOf(id, before.totals.runs + 1, { lane, base: head });
  let hasWorkspace = false;
  const listener: BuildListener = {
    onSetup: (setup) => ledger.append({ kind: "setup.finished", ...setup }),
    onReady() {
      hasWorkspace = true;
      ledger.append({ kind: "lane.ready", task: id, lane, durationMs: Date.now() - startedAt });
    },
    onSession: (session) => ledger.tryAppend({ kind: "build.session", task: id, session }),
    onUsage(usage, model = agent.model) {
      const soFar = { ...usage, model, pool: agent.pool, durationMs: Date.now() - startedAt };
      return noteUsage(needs, { kind: "build.finished", ...facts, ...soFar, outcome: { kind: "stopped" } });
    },
    onRequest: (request, disconnected) => answerBuilder(needs, task, run, request, disconnected),
  };
  const runBuilder = async () => {
    const briefing = await briefingFor(needs, step, before, signal);
    const request: BuildRequest = {
      run,
      agent,
      attempt,
      briefing,
      session: ledger.task(id)?.builder?.session,
      allowanceUsd: step.allowanceUsd,
      workspace: { commit: briefing.carried.commit, base: head, recipe: recipeOf(config, ledger.factory) },
      logFile: log,
      limits: { totalMs: config.limits.build, silenceMs: config.limits.silence },
    };
    return executor.build(request, listener, signal);
  };
  const { text, outcome, usage, model, quota, durationMs, session } = await runBuilder().catch((error) => {
    // There is nothing to save, so the lane is freed at once.
    if (!hasWorkspace) ledger.append({ kind: "work.kept", task: id, lane });
    throw error;
  });

  const result = { ...usage, model: model ?? agent.model, pool: agent.pool, outcome, quota, durationMs, session };
  const closing =
    outcome.kind === "finished" ? parseClosingMessage(await maskTokens(text.slice(-MESSAGE_CHARACTERS))) : {};
  ledger.append({ kind: "build.finished", ...facts, ...result, ...closing });
  await saveWork(needs, id);
}
