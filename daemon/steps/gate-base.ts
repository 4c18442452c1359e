import type { Gatekeeper } from "../../gates/run/gatekeeper.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { replaceFileInTree } from "../../lanes/git/tree-edits.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { KEEPS_TRYING } from "../retry/infrastructure-errors.ts";

const CONTROL_FILE = ".nightmill-control";

export interface GateBaseNeeds {
  ledger: Ledger;
  clone: Clone;
  gatekeeper: Gatekeeper;
}

/** Gates the branch's head, so that it is code, and no model, that says whether a failure was there before. */
export async function gateBase(
  { ledger, clone, gatekeeper }: GateBaseNeeds,
  base: string,
  signal: AbortSignal,
): Promise<void> {
  const isControl = ledger.factory.doubt?.commit === base;
  const commit = isControl ? await controlCommit(clone, base) : base;
  const result = await gatekeeper.gate({ commit, base, purpose: "base", members: [] }, signal);
  if (result.kind === "stopped" || signal.aborted) return;
  if (result.kind === "could-not-run") {
    const next = `\`nightmill doctor\` shows more. ${KEEPS_TRYING}`;
    return reportIncident(ledger, { cause: "gates", reason: `The gates cannot run: ${result.reason}`, next });
  }
  if (result.kind === "green") ledger.append({ kind: "base.green", commit: base, control: isControl });
  else if (isControl) {
    const reason = `${result.reason} with no task's change, on a branch that passed before (log: ${result.log})`;
    const next = `Look for what the gate needs outside the repository. ${KEEPS_TRYING}`;
    return reportIncident(ledger, { cause: "gates", reason, next });
  } else {
    const { gate, reason, evidence, log } = result;
    ledger.append({ kind: "base.red", commit, gate, reason, evidence, log });
  }
  endIncident(ledger, "gates");
}

/** A change that cannot break anything. If even this is red, the cause is outside the tree, and no task is to blame. */
async function controlCommit(clone: Clone, base: string): Promise<string> {
  const { objects } = clone;
  const blob = await objects.write("blob", `${new Date().toISOString()}\n`);
  const tree = await replaceFileInTree(objects, await objects.treeOf(base), CONTROL_FILE, blob);
  return (await clone.createWork(base, tree)).commit;
}
