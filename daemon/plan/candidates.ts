import type { Task } from "../../backlog/task.ts";
import type { Candidate } from "../../gates/land/candidate.ts";
import { commitMessage } from "../../gates/land/commit-message.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { backoffOf } from "../retry/policy.ts";
import { gatingIncident, isParked, needsContractCheck } from "./blockers.ts";
import { taskOf } from "./readiness.ts";
import type { Facts } from "./world.ts";

/** Those of the tasks that the merge queue may work on now, longest waiting first and refused ones last. */
export function candidatesAmong(records: TaskRecord[], facts: Facts): Candidate[] {
  const { refused } = facts.records.factory;
  return records
    .filter((record) => record.state.kind === "queued" && !needsContractCheck(record, facts))
    .filter((record) => !isParked(record, facts) && !backoffOf(record, facts.now) && !gatingIncident(record, facts))
    .sort((a, b) => (refused[a.id]?.at ?? 0) - (refused[b.id]?.at ?? 0) || a.updatedAt - b.updatedAt)
    .flatMap((record) => {
      const task = taskOf(record, facts);
      // Work that was built for a line lands only while the line still says the same.
      const isCurrent = record.line?.contentHash === task?.contentHash;
      return isCurrent && record.work ? [candidateOf(record, record.work, task, facts)] : [];
    });
}

/** A planner wrote a step's checks. They must pass, but they prove nothing, so they cannot spare it a review. */
export const provingChecksOf = ({ checks, goal }: Task): string[] => (goal ? [] : checks);

export function candidateOf(
  record: TaskRecord,
  work: Work,
  task: Task | undefined,
  { backlog, config }: Facts,
): Candidate {
  const { id, origin } = record;
  const line = origin === "line" ? backlog.byId.get(id) : undefined;
  const taskFile = line?.tracked ? line.file : undefined;
  return {
    id,
    origin,
    work,
    checks: task?.checks ?? [],
    key: [id, work.base, work.commit, record.line?.contentHash, record.totals.runs, taskFile].join(" "),
    message: () => commitMessage(record, task, config),
    taskFile,
    idInFile: line?.idInFile,
  };
}
