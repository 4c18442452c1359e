import type { Paths } from "../../config/paths.ts";
import { diskShortage } from "../../lanes/disk.ts";
import { reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { blameForError } from "./policy.ts";

export const KEEPS_TRYING = "Nightmill keeps trying, and goes on by itself once this is fixed.";

export interface InfrastructureErrorNeeds {
  ledger: Ledger;
  paths: Pick<Paths, "state">;
}

export function reportShortage(ledger: Ledger, reason: string): void {
  reportIncident(ledger, { cause: "resources", reason, next: "Free some up, and work goes on by itself." });
}

/** Records that a task's step could not run, through no fault of its change. */
export function reportInfrastructureError(
  { ledger, paths }: InfrastructureErrorNeeds,
  task: string,
  reason: string,
): void {
  const fullDisk = diskShortage(paths.state);
  if (fullDisk) reportShortage(ledger, fullDisk);
  const blame = blameForError(task, ledger.factory);
  ledger.append({ kind: "task.faulted", task, reason, counted: blame === "task" });
  if (blame !== "machine") return;
  reportIncident(ledger, {
    cause: "machine",
    reason: `Several tasks in a row could not run: ${reason}`,
    next: KEEPS_TRYING,
  });
}
