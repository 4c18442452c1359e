import { reportTrouble } from "../ledger/troubles.ts";
import { diskShortage } from "./resources.ts";
import type { Workshop } from "./workshop.ts";

const FAULTS_IN_A_ROW = 3;
export const PROBING = "Nightmill keeps probing, and goes on by itself once this is mended.";

export function reportShortage({ ledger }: Workshop, reason: string): void {
  reportTrouble(ledger, { cause: "resources", reason, next: "Free some; work goes on by itself." });
}

/** Records a fault of the machine in a task's step. On several tasks in a row it is the factory's, and counts against none. */
export function reportFault(workshop: Workshop, task: string, reason: string): void {
  const { ledger, places } = workshop;
  const fullDisk = diskShortage(places.state);
  if (fullDisk) reportShortage(workshop, fullDisk);
  const { faulted, troubles } = ledger.factory;
  const isKnown = Boolean(troubles.gates ?? troubles.resources);
  const isGeneral = Boolean(troubles.machine) || new Set([...faulted, task]).size >= FAULTS_IN_A_ROW;
  ledger.append({ kind: "task.faulted", task, reason, counted: !isGeneral && !isKnown });
  if (!isGeneral || isKnown) return;
  reportTrouble(ledger, { cause: "machine", reason: `Several tasks in a row could not run: ${reason}`, next: PROBING });
}
