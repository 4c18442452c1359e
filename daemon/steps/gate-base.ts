import type { Gatekeeper, GateResult } from "../../gates/run/gatekeeper.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { KEEPS_TRYING } from "../retry/infrastructure-errors.ts";

export interface GateBaseNeeds {
  ledger: Ledger;
  gatekeeper: Gatekeeper;
}

/** Gates the branch's head, so that it is code, and no model, that says whether a failure was there before. */
export async function gateBase(
  { ledger, gatekeeper }: GateBaseNeeds,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const result = await gatekeeper.gate({ commit, base: commit, purpose: "base", members: [] }, signal);
  if (!signal.aborted) recordBaseResult(ledger, commit, result);
}

/** The closing audit: gates the night's last head from nothing, in case a reused file or cache made a gate pass. */
export async function audit({ ledger, gatekeeper }: GateBaseNeeds, commit: string, signal: AbortSignal): Promise<void> {
  const upTo = ledger.factory.lastLanding;
  const startedAt = Date.now();
  const result = await gatekeeper.gate({ commit, base: commit, purpose: "audit", members: [] }, signal);
  if (result.kind === "stopped" || signal.aborted) return;
  const finished = { kind: "audit.finished" as const, commit, upTo, durationMs: Date.now() - startedAt };
  if (result.kind === "green") return ledger.append({ ...finished, outcome: "passed" });
  if (result.kind === "could-not-run")
    return ledger.append({ ...finished, outcome: "could-not-run", reason: result.reason });
  const { gate, reason, evidence, log } = result;
  ledger.append(
    { ...finished, outcome: "failed", reason, log },
    { kind: "base.red", commit, gate, reason, evidence, log },
  );
}

export function recordBaseResult(ledger: Ledger, commit: string, result: GateResult): void {
  if (result.kind === "stopped") return;
  if (result.kind === "could-not-run") {
    const next = `\`nightmill doctor\` shows more. ${KEEPS_TRYING}`;
    reportIncident(ledger, { cause: "gates", reason: `The gates cannot run: ${result.reason}`, next });
    return;
  }
  if (result.kind === "green") ledger.append({ kind: "base.green", commit });
  else {
    const { gate, reason, evidence, log } = result;
    ledger.append({ kind: "base.red", commit, gate, reason, evidence, log });
  }
  endIncident(ledger, "gates");
}
