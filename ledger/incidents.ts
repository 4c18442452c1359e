import type { Incident, IncidentCause } from "./events/factory.ts";
import type { Ledger } from "./ledger.ts";
import type { FactoryRecord } from "./records/factory.ts";

/** Records that an incident has begun, which notifies the owner, or that it is still going on, which does not. */
export function reportIncident(ledger: Ledger, incident: Incident): void {
  const known = ledger.factory.incidents[incident.cause];
  // Errors that arrive together lengthen the backoff once. A task file's latest error is always worth showing.
  if (known && known.retryAt > Date.now() && incident.cause !== "queue-file") return;
  ledger.append({ kind: known ? "trouble.persists" : "trouble.began", ...incident });
}

export function endIncident(ledger: Ledger, ...causes: IncidentCause[]): void {
  for (const cause of causes) if (ledger.factory.incidents[cause]) ledger.append({ kind: "trouble.ended", cause });
}

/** When the backoff of all these incidents is over; 0 if none is open. */
export const retryTime = (factory: FactoryRecord, ...causes: IncidentCause[]): number =>
  Math.max(0, ...causes.map((cause) => factory.incidents[cause]?.retryAt ?? 0));
