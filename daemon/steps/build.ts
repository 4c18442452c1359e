import type { Task } from "../../backlog/task.ts";
import { build as runBuilder } from "../../lanes/agents/index.ts";
import { openDesk } from "../../lanes/executor/builder-socket.ts";
import { type Briefing, builderPrompt, closingLines, resumePrompt } from "../../lanes/executor/prompt.ts";
import { newLogFile } from "../../lanes/workshop.ts";
import type { Carried } from "../../lanes/workspace/task-worktree.ts";
import { newRecord, type TaskRecord } from "../../ledger/records/task.ts";
import type { Factory } from "../factory.ts";
import type { BuildStep } from "../plan/world.ts";
import { lessonsFor } from "../tasks/lessons.ts";
import { keepWork } from "./keep-work.ts";

/** One turn of a builder in a lane. The lane is free again when this ends. */
export async function build(factory: Factory, step: BuildStep, signal: AbortSignal): Promise<void> {
  const { task, lane: number, agent, tier } = step;
  const { ledger, paths, config, head } = factory;
  const { id, title, contentHash } = task;
  const before = ledger.task(id) ?? newRecord(id);
  const lane = factory.lane("lane", number);
  const [attempt, startedAt] = [before.charged + 1, Date.now()];
  const log = newLogFile(paths, { task: id }, `attempt-${attempt}`);
  const turn = { task: id, attempt, lane: number, agent: agent.name, vendor: agent.vendor, model: agent.model, log };
  ledger.append({
    kind: "build.started",
    ...turn,
    title,
    wording: contentHash,
    tier,
    lineTier: task.tier,
    commit: head,
  });

  const carried = await lane
    .lend({ task: id, run: before.runs + 1, head, work: before.work }, signal)
    .catch((error) => {
      ledger.append({ kind: "work.kept", task: id, lane: number });
      throw error;
    });
  ledger.append({ kind: "lane.ready", task: id, lane: number, durationMs: Date.now() - startedAt });

  const briefing = briefingOf(factory, task, before, carried);
  const session = ledger.task(id)?.builder?.session;
  const desk = await openDesk(factory, task, lane);
  const { text, outcome, usage, model, quota, durationMs, ...result } = await runBuilder({
    agent,
    sandbox: factory.sandbox,
    checkout: paths.checkout,
    task: id,
    attempt,
    cwd: lane.folder,
    prompt: builderPrompt(briefing),
    resume: session && { session, prompt: resumePrompt(briefing) },
    onSession: (started) => ledger.tryAppend({ kind: "build.session", task: id, session: started }),
    allowanceUsd: step.allowanceUsd,
    logFile: log,
    limits: { totalMs: config.limits.build, silenceMs: config.limits.silence },
    progress: { folder: lane.folder, excused: desk.isServing },
    env: desk.env,
    access: desk.access,
    signal,
  }).finally(desk.close);

  const said = outcome.kind === "finished" ? closingLines(text) : {};
  const run = {
    ...usage,
    model: model ?? agent.model,
    pool: agent.pool,
    outcome,
    quota,
    durationMs,
    session: result.session,
  };
  ledger.append({ kind: "build.finished", ...turn, ...run, ...said });
  await keepWork(factory, id);
}

function briefingOf(factory: Factory, task: Task, record: TaskRecord, carried: Carried): Briefing {
  const { redBase } = factory.ledger.factory;
  const cause = record.origin === "repair" && redBase ? { kind: "failure" as const, ...redBase } : undefined;
  return {
    task,
    gates: factory.config.gates,
    lessons: lessonsFor(factory.paths, task),
    continues: record.work !== undefined && record.work.commit !== record.work.base,
    reworded: record.wording !== task.contentHash,
    carried,
    feedback: record.feedback ?? cause,
    ownerNote: record.ownerNote,
  };
}
