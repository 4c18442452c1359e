import type { Workshop } from "../../lanes/workshop.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { readHistory } from "./history.ts";

/** Git is the truth about what landed: also after a push that went unrecorded, and with the ledger gone. */
export async function learnLandings(
  { ledger, clone }: Workshop,
  since: string | undefined,
  head: string,
  recorded: string[],
): Promise<NewEvent[]> {
  const isLanded = new Map(recorded.map((task) => [task, true]));
  return (await readHistory(clone, since, head)).flatMap((entry): NewEvent[] => {
    const { task, commit } = entry;
    const record = ledger.task(task);
    const wasLanded = isLanded.get(task) ?? hasLanded(record);
    isLanded.set(task, entry.kind !== "reverted");
    if (entry.kind === "reverted")
      return wasLanded ? [{ kind: "task.reverted", task, commit, byHand: entry.byHand }] : [];
    if (wasLanded) return [];
    // One that a revert has brought back was not built again.
    const durationMs =
      record?.builtAt && record.phase !== "reverted" && !hasLanded(record) ? Date.now() - record.builtAt : undefined;
    return [{ kind: `task.${entry.kind}`, task, commit, title: record?.title ?? entry.title, found: true, durationMs }];
  });
}

/** The tasks whose commits were taken off the branch, and whose changes are not there in another form, as after a squash. */
export async function learnResets(
  { ledger, clone }: Workshop,
  known: string | undefined,
  head: string,
): Promise<NewEvent[]> {
  if (!known || !(await clone.objects.info(known)) || (await clone.isAncestor(known, head))) return [];
  const events: NewEvent[] = [];
  const headTree = await clone.objects.treeOf(head);
  for (const { kind, task, commit } of await readHistory(clone, head, known)) {
    const parent =
      kind === "landed" && ledger.task(task)?.phase === "landed" && (await clone.objects.info(`${commit}^`));
    const again = parent && (await clone.replay({ base: parent.oid, commit }, head));
    if (again && again.conflicts.length === 0 && again.tree !== headTree)
      events.push({ kind: "task.reverted", task, commit: head, byHand: true });
  }
  return events;
}
