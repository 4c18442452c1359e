import { maskSecrets } from "../../common/secrets.ts";
import { carryOver } from "../../gates/land/merge/carry-over.ts";
import type { Merger } from "../../gates/land/merge/merger.ts";
import type { Executor } from "../../lanes/executor/executor.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import { describeExit, succeeded } from "../../lanes/process/exit-status.ts";
import { recipeOf, type TaskRun } from "../../lanes/workspace/workspace.ts";
import type { JobCommand, JobOutcome, Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { newRecord, type TaskRecord } from "../../ledger/records/task.ts";
import type { InJob } from "../../ledger/records/task-state.ts";
import type { StepOf } from "../plan/step.ts";
import type { DataAccess, DataRunNeeds } from "../research/data-run.ts";
import { startedLine } from "../tasks/started-line.ts";

const FILES_NAMED = 40;
const CUT_SHORT =
  "The job was cut short when the factory stopped, and was not run again, as it is not marked safe to repeat";

export interface JobNeeds extends DataRunNeeds {
  executor: Executor;
  merger: Merger;
}

function jobRunOf(task: string, number: number, slot: number, base: string): TaskRun {
  return { task, number, base, slot: `job-${slot}` };
}

/** Runs a script with no model: a `run:` line, or a job that a builder has handed off. */
export async function runJob(needs: JobNeeds, { task, slot, head }: StepOf<"job">, signal: AbortSignal): Promise<void> {
  const { ledger, executor, paths, config, clone } = needs;
  const { id } = task;
  const before = ledger.task(id) ?? newRecord(id);
  const job =
    before.state.kind === "job" && !task.run
      ? before.state.job
      : { command: task.run ?? "", repeatable: task.repeatable };
  // A line's script starts from the branch each time. A builder's job starts from the builder's work.
  const { commit } = await carryOver(needs, task.run ? undefined : before.work, head, signal);
  const run = jobRunOf(id, before.totals.runs + 1, slot, head);
  let data: DataAccess | undefined;
  if (task.research && task.research.step !== "preregister") {
    const { openDataRun } = await import("../research/data-run.ts");
    const opened = await openDataRun(needs, task.research, { run, command: job.command, commit });
    if ("refusal" in opened)
      return ledger.append({ kind: "task.held", task: id, cause: "job", reason: opened.refusal });
    data = opened;
  }

  const log = newLogFile(paths.logs, { task: id }, "job");
  const line = startedLine(task);
  const { exit, tail, stdoutTail, durationMs, failedService } = await executor.runJob(
    {
      run,
      command: job.command,
      env: data?.env,
      restrictedData: data?.paths,
      workspace: { commit, base: head, recipe: recipeOf(config, ledger.factory) },
      logFile: log,
      limits: { totalMs: config.limits.job, silenceMs: config.limits.job_silence },
    },
    {
      onSetup: (setup) => ledger.append({ kind: "setup.finished", ...setup }),
      // Not earlier: a job that a crash interrupts after this is not run again.
      onReady: () =>
        ledger.append(
          {
            kind: "job.started",
            task: id,
            ...line,
            job: { ...job, command: task.run ? maskSecrets(job.command) : job.command },
            slot,
            commit: head,
            log,
          },
          ...(data?.started ?? []),
        ),
    },
    signal,
  );

  const ended = exit.kind === "stopped" ? "cut-short" : succeeded(exit) ? "passed" : "failed";
  const { work: saved, leftOut } = (await executor.saveWork(run)) ?? {};
  const { events = [], failure, work = saved } = (await data?.finish(ended, stdoutTail, saved)) ?? {};
  const changes = work ? await clone.objects.changes(commit, work.commit) : [];
  const files = changes.slice(0, FILES_NAMED).map(({ path }) => path);
  const outcome = failure ? "failed" : ended;
  const report = [
    failure ??
      (outcome === "cut-short"
        ? CUT_SHORT
        : `The ${failedService ? `service ${failedService.name}` : "job"} ${describeExit(exit)}`),
    `$ ${job.command}`,
    tail,
    `Files made or changed (${changes.length}): ${files.join(", ") || "none, apart from any that git ignores"}`,
  ].join("\n");
  const finished = {
    task: id,
    outcome,
    report,
    work: workToKeep(work, outcome, job),
    leftOut,
    durationMs,
    log,
  } as const;
  ledger.append(...events, { kind: "job.finished", ...finished });
  executor.release(run);
}

/** Records a job that a crash cut short, and saves what it had made. */
export async function saveInterruptedJob(
  { ledger, executor }: { ledger: Ledger; executor: Executor },
  { id, totals }: TaskRecord,
  { job, run }: InJob,
): Promise<void> {
  if (!run) return;
  const saved = await executor.saveWork(jobRunOf(id, totals.runs, run.slot, run.base));
  const work = workToKeep(saved?.work, "cut-short", job);
  ledger.append({
    kind: "job.finished",
    task: id,
    outcome: "cut-short",
    report: `${CUT_SHORT}\n$ ${job.command}`,
    work,
  });
}

/** A job that will be repeated starts again from where it started, not from half of its own output. */
const workToKeep = (work: Work | undefined, outcome: JobOutcome, { repeatable }: JobCommand): Work | undefined =>
  outcome === "cut-short" && repeatable ? undefined : work;
