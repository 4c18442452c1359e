import { hashContent } from "../../backlog/content-hash.ts";
import type { KnownTasks } from "../../backlog/identity.ts";
import { deriveId } from "../../backlog/ids.ts";
import { compareTitles, LIKENESS } from "../../backlog/likeness.ts";
import type { KnownTask } from "../../backlog/relation.ts";
import type { BacklogTask } from "../../backlog/snapshot.ts";
import { shortCommit } from "../../common/format.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasLanded, landingOf, type TaskRecord } from "../../ledger/records/task.ts";
import { ENDED } from "../../ledger/records/task-state.ts";

/** How many ended tasks of each state a line with another id is compared with. */
const RECENT_MAX = 2000;

/** The ledger's tasks, as lines are compared with them. */
export function knownTasksOf(ledger: LedgerReader): KnownTasks {
  return {
    get(id) {
      const record = ledger.task(id);
      return record && { ...knownTaskOf(record), planned: record.split?.planned, stepOf: record.stepOf };
    },
    recent: () =>
      [...ENDED.flatMap((state) => ledger.tasksIn([state], 0, RECENT_MAX)), ...ledger.unfinished()]
        .filter(({ origin }) => origin === "line")
        .map(knownTaskOf),
  };
}

function knownTaskOf(record: TaskRecord): KnownTask {
  const { id, title, lineId, line } = record;
  const landing = landingOf(record);
  if (!landing) return { id, title, lineId };
  const { commit, contentHash } = landing;
  const landedAs = hasLanded(record) ? (contentHash ?? line?.contentHash) : undefined;
  const isTitleUnsure = !line && !contentHash;
  return {
    id,
    title,
    lineId,
    landing: { commit: shortCommit(commit), contentHash: landedAs, isTitleUnsure },
  };
}

/** The event that makes a task follow its corrected line. Work on it stays valid if nothing but the title changed. */
export function correctionOf(line: BacklogTask, record: TaskRecord | undefined): NewEvent | undefined {
  if (!record?.line || line.research || record.title === maskSecrets(line.title)) return undefined;
  if (compareTitles(record.title, line.title) < LIKENESS.corrected) return undefined;
  const isRestUnchanged = hashContent({ ...line, title: record.title }) === record.line.contentHash;
  const wording = isRestUnchanged ? line.contentHash : undefined;
  return { kind: "task.corrected", task: line.id, title: line.title, lineId: deriveId(line.title), wording };
}
