import type { Incident, IncidentCause } from "./events/factory.ts";
import type { Ledger } from "./ledger.ts";
import type { FactoryRecord } from "./records/factory.ts";

/** The owner is told when a trouble begins, not at each try after that. */
export function reportIncident(ledger: Ledger, trouble: Incident): void {
  const known = ledger.factory.incidents[trouble.cause];
  // Failures that arrive together are one strike.
  if (known && known.retryAt > Date.now() && trouble.cause !== "queue-file") return;
  ledger.append({ kind: known ? "trouble.persists" : "trouble.began", ...trouble });
}

export function endIncident(ledger: Ledger, ...causes: IncidentCause[]): void {
  for (const cause of causes) if (ledger.factory.incidents[cause]) ledger.append({ kind: "trouble.ended", cause });
}

/** When the last of these troubles may be tried again; 0 if there is none. */
export const retryTime = (factory: FactoryRecord, ...causes: IncidentCause[]): number =>
  Math.max(0, ...causes.map((cause) => factory.incidents[cause]?.retryAt ?? 0));
