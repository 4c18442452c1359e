import { messageOf } from "../../config/user-error.ts";
import type { Verdict } from "../../gates/gatekeeper.ts";
import { clearTrouble, reportTrouble } from "../../ledger/troubles.ts";
import type { Factory } from "../factory.ts";

/** Code, and no model, says whether a failure was there before. */
export async function gateBase({ gatekeeper, ledger }: Factory, commit: string, signal: AbortSignal): Promise<void> {
  const verdict = await gatekeeper
    .judge({ commit, base: commit, purpose: "base", members: [] }, signal)
    .catch((error): Verdict => ({ kind: "could-not-run", reason: messageOf(error) }));
  if (verdict.kind === "stopped") return;
  if (verdict.kind === "could-not-run") {
    const next = "`nightmill doctor` shows more. Nightmill keeps probing, and goes on by itself once this is mended.";
    reportTrouble(ledger, { cause: "gates", reason: `The gates cannot run: ${verdict.reason}`, next });
    return;
  }
  if (verdict.kind === "green") ledger.append({ kind: "base.green", commit });
  else
    ledger.append({
      kind: "base.red",
      commit,
      gate: verdict.gate,
      reason: verdict.reason,
      evidence: verdict.evidence,
      log: verdict.log,
    });
  clearTrouble(ledger, "gates");
}
