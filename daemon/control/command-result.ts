import type { NewEvent } from "../../ledger/events/event.ts";

/** What a command of the owner's will record and print. */
export interface CommandResult {
  event: NewEvent;
  /** The same answer, for the other tasks that it reaches. */
  others?: NewEvent[];
  text: string;
  /** Nothing comes of it until a daemon runs. */
  needsDaemon?: boolean;
  /** Writes to the task files what must outlive the ledger. Call it before the event is recorded. */
  editFiles?: (checkout: string) => void;
}
