import PQueue from "p-queue";
import type { Proposal, TaskSource } from "../../backlog/source.ts";
import { messageOf } from "../../common/errors.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Ledger } from "../../ledger/ledger.ts";

const NOTES_PER_TASK = 5;

/** Where side findings wait, as proposed tasks, for the owner's approval. */
export class ParkingLot {
  readonly #ledger: Ledger;
  readonly #source: TaskSource;
  /** One note at a time, so that the limit holds when a builder sends several at once. */
  readonly #lock = new PQueue({ concurrency: 1 });

  constructor(ledger: Ledger, source: TaskSource) {
    this.#ledger = ledger;
    this.#source = source;
  }

  /** Resolves with a sentence on what became of the note. It never rejects: a note must not fail its task. */
  park(task: string, proposal: Proposal): Promise<string> {
    return this.#lock.add(() => this.#park(task, proposal)).catch((error) => `Not parked: ${messageOf(error)}`);
  }

  async #park(task: string, proposal: Proposal): Promise<string> {
    if ((this.#ledger.task(task)?.totals.notes ?? 0) >= NOTES_PER_TASK)
      return `Not parked: a task may leave ${NOTES_PER_TASK} notes.`;
    const line = await this.#source.propose({ ...proposal, text: maskSecrets(proposal.text) });
    if (!line) return "Not parked: it is empty, or there already.";
    this.#ledger.append({ kind: "note.parked", task, proposal: line.id, text: line.title });
    return "Parked for the owner.";
  }
}
