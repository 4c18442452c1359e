import type { Trouble, TroubleCause } from "./factory-events.ts";
import type { FactoryRecord } from "./factory-record.ts";
import type { Ledger } from "./ledger.ts";

/** The owner is told when a trouble begins, not at each try after that. */
export function reportTrouble(ledger: Ledger, trouble: Trouble): void {
  const known = ledger.factory.troubles[trouble.cause];
  // Failures that arrive together are one strike.
  if (known && known.retryAt > Date.now() && trouble.cause !== "queue-file") return;
  ledger.append({ kind: known ? "trouble.persists" : "trouble.began", ...trouble });
}

export function clearTrouble(ledger: Ledger, ...causes: TroubleCause[]): void {
  for (const cause of causes) if (ledger.factory.troubles[cause]) ledger.append({ kind: "trouble.ended", cause });
}

/** When the last of these troubles may be tried again; 0 if there is none. */
export const retryTime = (factory: FactoryRecord, ...causes: TroubleCause[]): number =>
  Math.max(0, ...causes.map((cause) => factory.troubles[cause]?.retryAt ?? 0));
