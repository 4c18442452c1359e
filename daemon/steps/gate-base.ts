import { withFile } from "../../lanes/git/tree-edits.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Factory } from "../factory.ts";
import { PROBING } from "../retry/infrastructure-errors.ts";

const CONTROL_FILE = ".nightmill-control";

/** Code, and no model, says whether a failure was there before. */
export async function gateBase(factory: Factory, base: string, signal: AbortSignal): Promise<void> {
  const { gatekeeper, ledger, config } = factory;
  const isDoubted = ledger.factory.doubt?.commit === base;
  const commit = isDoubted ? await controlOf(factory, base) : base;
  const verdict = await gatekeeper.gate({ commit, base, purpose: "base", members: [] }, signal);
  // The old gates' word is no word on the new ones.
  if (verdict.kind === "stopped" || factory.config !== config) return;
  if (verdict.kind === "could-not-run") {
    const next = `\`nightmill doctor\` shows more. ${PROBING}`;
    reportIncident(ledger, { cause: "gates", reason: `The gates cannot run: ${verdict.reason}`, next });
  } else if (verdict.kind === "red" && isDoubted) {
    const reason = `${verdict.reason} with no task's change, on a branch that passed before (log: ${verdict.log})`;
    reportIncident(ledger, {
      cause: "gates",
      reason,
      next: `Look for what the gate needs outside the repository. ${PROBING}`,
    });
  } else {
    if (verdict.kind === "green") ledger.append({ kind: "base.green", commit: base, control: isDoubted });
    else
      ledger.append({
        kind: "base.red",
        commit,
        gate: verdict.gate,
        reason: verdict.reason,
        evidence: verdict.evidence,
        log: verdict.log,
      });
    endIncident(ledger, "gates");
  }
}

/** A change that can break nothing. If even this is red, the cause is outside the tree, and no task is to blame. */
async function controlOf({ clone }: Factory, base: string): Promise<string> {
  const note = await clone.objects.write("blob", `${new Date().toISOString()}\n`);
  return (await clone.workOf(base, await withFile(clone.objects, await clone.objects.treeOf(base), CONTROL_FILE, note)))
    .commit;
}
