import type { NewEvent } from "./events/event.ts";
import type { LedgerReader } from "./reader.ts";

const VERIFIED_LINES = `SELECT id FROM task_records WHERE state = 'verified'
  AND (id = :line OR :step IN (SELECT value FROM json_each(record, '$.split.completed')))`;

/** A line that was verified on the strength of its steps is reverted with any one of them. */
export function withRevertedLines(event: NewEvent, ledger: LedgerReader, seen: string[] = []): NewEvent[] {
  if (event.kind !== "task.reverted") return [event];
  const line = ledger.task(event.task)?.stepOf?.id ?? null;
  const lines = ledger.prepared(VERIFIED_LINES).pluck().all({ line, step: event.task }) as string[];
  // Two tasks may each have been a step of the other.
  const others = lines.filter((task) => !seen.includes(task));
  return [
    event,
    ...others.flatMap((task) => withRevertedLines({ ...event, task, step: event.task }, ledger, [...seen, task])),
  ];
}
