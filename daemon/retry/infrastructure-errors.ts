import { diskShortage } from "../../lanes/resources.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import { reportIncident } from "../../ledger/incidents.ts";

const FAULTS_IN_A_ROW = 3;
export const PROBING = "Nightmill keeps probing, and goes on by itself once this is mended.";

export function reportShortage({ ledger }: Workshop, reason: string): void {
  reportIncident(ledger, { cause: "resources", reason, next: "Free some; work goes on by itself." });
}

/** Records a fault of the machine in a task's step. On several tasks in a row it is the factory's, and counts against none. */
export function reportFault(workshop: Workshop, task: string, reason: string): void {
  const { ledger, paths } = workshop;
  const fullDisk = diskShortage(paths.state);
  if (fullDisk) reportShortage(workshop, fullDisk);
  const { faulted, incidents } = ledger.factory;
  const isKnown = Boolean(incidents.gates ?? incidents.resources);
  const isGeneral = Boolean(incidents.machine) || new Set([...faulted, task]).size >= FAULTS_IN_A_ROW;
  ledger.append({ kind: "task.faulted", task, reason, counted: !isGeneral && !isKnown });
  if (!isGeneral || isKnown) return;
  reportIncident(ledger, {
    cause: "machine",
    reason: `Several tasks in a row could not run: ${reason}`,
    next: PROBING,
  });
}
