import { digest } from "../../common/digest.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { TaskEvent, Work } from "../../ledger/events/task.ts";
import type { Records } from "../../ledger/reader.ts";

type Failed = Extract<TaskEvent, { kind: "task.failed" }>;
type TaskFailure = Omit<Failed, "kind" | "task" | "attempt" | "signature">;

export interface FailureNeeds {
  ledger: Records;
  objects: Objects;
}

/** The event that charges a task one attempt. */
export async function failureEvent(
  { ledger, objects }: FailureNeeds,
  task: string,
  work: Work | undefined,
  failure: TaskFailure,
): Promise<Failed> {
  const changes = work ? await objects.changes(work.base, work.commit) : [];
  const signature = digest(
    failure.reason,
    changes.map(({ path, after }) => [path, after]),
  );
  return { kind: "task.failed", task, attempt: (ledger.task(task)?.totals.failures ?? 0) + 1, signature, ...failure };
}
