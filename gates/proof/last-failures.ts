import type { Records } from "../../ledger/reader.ts";
import type { GateResult } from "../run/gatekeeper.ts";

const TASKS_REMEMBERED = 200;

/** What a task was last told had failed: by a whole gate, and since then by a test file that ran alone. */
export interface LastFailure {
  inGate: string;
  alone: string;
}

/** The red answers of `nightmill check`. After a restart, only the failure that sent the task back is known. */
export class LastFailures {
  readonly #records: Records;
  readonly #byTask = new Map<string, LastFailure>();

  constructor(records: Records) {
    this.#records = records;
  }

  of(task: string): LastFailure {
    const { feedback, lastFailure, origin } = this.#records.task(task) ?? {};
    const sentBack = feedback?.kind === "failure" && lastFailure?.stage === "gate" ? feedback.evidence : undefined;
    const toRepair = origin === "repair" ? this.#records.factory.redBase?.evidence : undefined;
    const { inGate = "", alone = "" } = this.#byTask.get(task) ?? {};
    return { inGate: [inGate, sentBack ?? toRepair ?? ""].join("\n"), alone };
  }

  noteGates(task: string, result: GateResult): void {
    if (result.kind === "green") this.#byTask.delete(task);
    if (result.kind === "red") this.#set(task, { inGate: result.evidence, alone: "" });
  }

  noteAlone(task: string, evidence: string): void {
    this.#set(task, { inGate: this.#byTask.get(task)?.inGate ?? "", alone: evidence });
  }

  #set(task: string, failure: LastFailure): void {
    if (this.#byTask.size >= TASKS_REMEMBERED) this.#byTask.clear();
    this.#byTask.set(task, failure);
  }
}
