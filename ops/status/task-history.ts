import { existsSync } from "node:fs";
import { maskSecrets } from "../../common/secrets.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { daemonPid } from "../../daemon/control/address.ts";
import { type TaskStatus, taskStatusOf } from "../../daemon/plan/task-status.ts";
import { allStepsOf } from "../../daemon/split/stage.ts";
import { resolveTask } from "../../daemon/tasks/resolve.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { Blocker, Work } from "../../ledger/events/task.ts";
import { describeProof } from "../../ledger/records/evidence.ts";
import { describeGatePurpose } from "./describe-event.ts";
import type { LedgerFacts } from "./facts.ts";

/** All that is known of one task. */
export interface TaskHistory extends TaskStatus {
  events: Event[];
  /** Its latest change, in the private clone. */
  work: Work | null;
  /** The output of its last failure, until that is fixed. */
  lastFailure: string | null;
  /** What running its tests and checks has shown, a sentence for each finding. */
  proof: string[];
  blockers: Blocker[];
  /** If its line is split: each step, and where it is. */
  planSteps: TaskStatus[];
}

export interface StepLog {
  step: string;
  file: string;
}

export async function readTaskHistory(name: string, facts: LedgerFacts, paths: Paths): Promise<TaskHistory> {
  const { records, backlog } = facts;
  const id = resolveTask(name, records, backlog);
  const record = records.task(id);
  const commit = record?.state.kind === "landed" && record.origin !== "owner" && record.state.landing.commit;
  const landed = commit && { base: `${commit}^`, commit };
  const isDaemonUp = (await daemonPid(paths)) !== undefined;
  return {
    ...taskStatusOf(id, record, facts, isDaemonUp),
    planSteps: allStepsOf(id, backlog).map((step) => taskStatusOf(step.id, records.task(step.id), facts, isDaemonUp)),
    events: records.eventsOfTask(id),
    work: landed || record?.work || null,
    lastFailure: (record?.feedback?.kind !== "partial" && record?.feedback?.evidence) || null,
    proof: record?.proof ? describeProof(record.proof) : [],
    blockers: record?.review?.open ?? [],
  };
}

/** Undefined if the work has been pruned, or there was none. */
export async function readPatch(
  { work }: Pick<TaskHistory, "work">,
  paths: Paths,
  config: Config,
): Promise<string | undefined> {
  if (!work || !existsSync(paths.clone)) return undefined;
  const { porcelain } = await import("../../lanes/git/porcelain.ts");
  // Work that was refused for holding a secret is kept, for its builder to fix.
  const { registerOwnerSecrets } = await import("../../lanes/workspace/copied-files.ts");
  registerOwnerSecrets(paths.checkout, config);
  return porcelain(paths.clone)
    .raw("diff-tree", "--patch", "--binary", "--find-renames", work.base, work.commit)
    .then(maskSecrets, () => undefined);
}

export function listStepLogs(events: Event[]): StepLog[] {
  return events.flatMap((event) => {
    if (event.kind === "build.started") return [{ step: `attempt ${event.attempt}, ${event.agent}`, file: event.log }];
    if (event.kind === "split.started") return [{ step: `planner, ${event.agent}`, file: event.log }];
    if (event.kind === "job.started") return [{ step: `job: ${event.job.command}`, file: event.log }];
    if (event.kind === "gate.started")
      return [{ step: `${event.gate} (${describeGatePurpose(event.purpose)})`, file: event.log }];
    const isReviewer = event.kind === "review.called" && event.role !== "planner";
    return isReviewer ? [{ step: `${event.role}, ${event.agent}`, file: event.log }] : [];
  });
}
