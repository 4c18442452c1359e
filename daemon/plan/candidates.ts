import type { Task } from "../../backlog/task.ts";
import type { Candidate } from "../../gates/land/candidate.ts";
import { commitMessage } from "../../gates/land/commit-message.ts";
import type { Work } from "../../ledger/events/task.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { gatingTrouble, isParked, isServed, needsJudging } from "./blocks.ts";
import { faultWait, taskOf } from "./readiness.ts";
import type { Facts, World } from "./world.ts";

/** What the land queue may work on now, longest waiting first. */
export function candidates(world: World): Candidate[] {
  return world.records
    .unfinished()
    .filter((record) => record.phase === "queued" && isServed(record, world) && !needsJudging(record, world))
    .filter((record) => !isParked(record, world) && !faultWait(record, world.now) && !gatingTrouble(record, world))
    .sort((a, b) => a.updatedAt - b.updatedAt)
    .flatMap((record) => {
      const task = taskOf(record, world);
      // A record with a wording was built to a line, which must still say the same.
      const isWanted = record.wording === task?.contentHash;
      return isWanted && record.work ? [candidateOf(record, record.work, task, world)] : [];
    });
}

export function candidateOf(
  record: TaskRecord,
  work: Work,
  task: Task | undefined,
  { backlog, config }: Facts,
): Candidate {
  const { id, origin } = record;
  const line = origin === "line" ? backlog.byId.get(id) : undefined;
  return {
    id,
    origin,
    work,
    checks: task?.checks ?? [],
    key: [id, work.base, work.commit, record.wording, record.runs].join(" "),
    message: () =>
      commitMessage(
        record,
        task,
        config.gates.map((gate) => gate.name),
      ),
    queueFile: line?.tracked ? line.file : undefined,
  };
}
