import { digest } from "../../common/digest.ts";
import { listSome } from "../../common/phrases.ts";
import type { Candidate } from "../../gates/land/candidate.ts";
import type { Red } from "../../gates/run/gatekeeper.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { TaskEvent, Work } from "../../ledger/events/task.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import { hasBuilder } from "../../ledger/records/task.ts";

type Charge = Omit<Extract<TaskEvent, { kind: "task.failed" }>, "kind" | "task" | "attempt" | "signature">;

/** Charges a task one attempt. */
export async function fail(
  { ledger, clone }: Workshop,
  task: string,
  work: Work | undefined,
  failure: Charge,
): Promise<TaskEvent> {
  const changes = work ? await clone.objects.changes(work.base, work.commit) : [];
  const signature = digest(
    failure.reason,
    changes.map(({ path, after }) => [path, after]),
  );
  return { kind: "task.failed", task, attempt: (ledger.task(task)?.charged ?? 0) + 1, signature, ...failure };
}

/** Nobody can be blamed for a red gate until the gates' word on the base is in. */
export const isBaseJudged = (factory: FactoryRecord): boolean =>
  factory.head !== undefined && (factory.gatedHead === factory.head || factory.redBase?.commit === factory.head);

/** What follows for a candidate that is red by itself on the judged `base`. */
export async function afterRed(
  workshop: Workshop,
  candidate: Candidate,
  red: Red,
  base: { commit: string; isRed: boolean },
): Promise<TaskEvent> {
  const { id: task, work } = candidate;
  if (!hasBuilder(candidate)) {
    const reason = `${red.reason}${base.isRed ? ", and the branch is red without it too" : ""} (log: ${red.log})`;
    return { kind: "task.held", task, cause: "landing", reason };
  }
  if (base.isRed && candidate.origin === "line") return { kind: "task.parked", task, commit: base.commit };
  return fail(workshop, task, work, {
    stage: "gate",
    topic: red.gate,
    reason: red.reason,
    evidence: red.evidence,
    log: red.log,
  });
}

export function afterConflict(candidate: Candidate, files: string[], base: string): TaskEvent {
  const task = candidate.id;
  if (hasBuilder(candidate)) return { kind: "task.conflicted", task, files, commit: base };
  return {
    kind: "task.held",
    task,
    cause: "landing",
    reason: `It conflicts with the branch in ${listSome(files)}`,
  };
}
