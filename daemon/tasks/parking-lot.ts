import { appendProposal } from "../../backlog/markdown/proposal.ts";
import { PARKING_FILE } from "../../backlog/task.ts";
import { messageOf } from "../../common/errors.ts";
import { prepareTaskFile } from "../../lanes/git/untracked.ts";
import type { Workshop } from "../../lanes/workshop.ts";

const NOTES_PER_TASK = 5;

/** Puts a finding in the parking lot, where it waits for the owner's approval. Returns what became of it. */
export function park({ ledger, clone }: Workshop, task: string, text: string, origin: string): string {
  if ((ledger.task(task)?.notes ?? 0) >= NOTES_PER_TASK) return `Not parked: a task may leave ${NOTES_PER_TASK} notes.`;
  try {
    const line = appendProposal(prepareTaskFile(clone.checkout, PARKING_FILE), { text, origin });
    if (!line) return "Not parked: it is empty, or there already.";
    ledger.append({ kind: "note.parked", task, proposal: line.id, text: line.title });
    return "Parked for the owner.";
  } catch (error) {
    // A side finding must never cost the task its turn.
    return `Not parked: ${messageOf(error)}`;
  }
}
