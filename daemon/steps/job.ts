import { describeExit, succeeded } from "../../lanes/process/exit-status.ts";
import { shellArgv } from "../../lanes/process/shell.ts";
import { newLogFile } from "../../lanes/workshop.ts";
import type { Work } from "../../ledger/events/task.ts";
import { newRecord, type TaskRecord } from "../../ledger/records/task.ts";
import type { Factory } from "../factory.ts";
import type { Step } from "../plan/world.ts";
import { termsOf } from "./job-terms.ts";

const FILES_NAMED = 40;
const CUT_SHORT =
  "The job was cut short when the factory stopped, and was not run again, as it is not marked safe to repeat";

/** Runs a script with no model in the middle: a `run:` line, or what a builder has handed off. */
export async function runJob(
  factory: Factory,
  { task, slot }: Extract<Step, { kind: "job" }>,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, paths, config, clone, head } = factory;
  const { id, title, contentHash } = task;
  const before = ledger.task(id) ?? newRecord(id);
  const { command, repeatable } = before.job ?? { command: task.run ?? "", repeatable: task.repeatable };
  const lane = factory.lane("job", slot);
  // A line's script starts from the branch each time; a builder's job, from the builder's work.
  const carry = task.run ? undefined : before.work;
  const turn = { task: id, run: before.runs + 1 };
  await lane.lend({ ...turn, head, work: carry }, signal);
  if (signal.aborted) return;
  const start = carry && (await lane.keepWork());
  const terms = await termsOf(factory, task, { task: id, command, commit: start?.commit ?? head, folder: lane.folder });
  if (terms.refusal) {
    ledger.append({ kind: "task.held", task: id, cause: "job", reason: terms.refusal });
    lane.release(turn);
    return;
  }
  const log = newLogFile(paths, { task: id }, "job");
  const job = { command, repeatable };
  ledger.append(
    { kind: "job.started", task: id, title, wording: contentHash, lineTier: task.tier, job, slot, commit: head, log },
    ...(terms.opening ?? []),
  );

  const { exit, tail, stdoutTail, durationMs } = await factory.sandbox.run({
    argv: shellArgv(command),
    cwd: lane.folder,
    env: { NIGHTMILL_TASK: id, ...terms.env },
    access: terms.access,
    logFile: log,
    limits: { totalMs: config.limits.job, silenceMs: config.limits.job_silence },
    progress: { folder: lane.folder, cpu: true },
    signal,
  });
  const ended = exit.kind === "stopped" ? "cut-short" : succeeded(exit) ? "passed" : "failed";
  const { events = [], failure } = (await terms.close?.(ended, stdoutTail)) ?? {};
  const work = await lane.keepWork();
  const made = work ? await clone.objects.changes(start?.commit ?? head, work.commit) : [];
  const files =
    made
      .slice(0, FILES_NAMED)
      .map(({ path }) => path)
      .join(", ") || "none that git does not ignore";
  const outcome = failure ? "failed" : ended;
  const summary = failure ?? (outcome === "cut-short" ? CUT_SHORT : `The job ${describeExit(exit)}`);
  const report = `${summary}\n$ ${command}\n${tail}\nFiles made or changed (${made.length}): ${files}`;
  ledger.append(...events, {
    kind: "job.finished",
    task: id,
    outcome,
    report,
    work: keptOf(work, outcome, repeatable),
    durationMs,
    log,
  });
  lane.release(turn);
}

/** Reports a job that a crash cut short, and keeps what it had made. */
export async function keepJob(factory: Factory, { id, runs, job }: TaskRecord): Promise<void> {
  const lane = factory.lane("job", job?.slot ?? 1);
  const work = keptOf(
    await lane.keepWorkOf({ task: id, run: runs, base: job?.base ?? "" }),
    "cut-short",
    job?.repeatable,
  );
  factory.ledger.append({
    kind: "job.finished",
    task: id,
    outcome: "cut-short",
    report: `${CUT_SHORT}\n$ ${job?.command}`,
    work,
  });
}

/** A job that will be repeated starts again from where it started, not from half of its own output. */
const keptOf = (work: Work | undefined, outcome: string, repeatable = false): Work | undefined =>
  outcome === "cut-short" && repeatable ? undefined : work;
