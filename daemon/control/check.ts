import type { Candidate, Conflict } from "../../gates/land/candidate.ts";
import type { MergeQueue } from "../../gates/land/merge-queue.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Gatekeeper, GateResult } from "../../gates/run/gatekeeper.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { revertFiles, snapshotCheckout } from "../../lanes/git/owner-work.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { Records } from "../../ledger/reader.ts";
import { newRecord } from "../../ledger/records/task.ts";
import { candidateOf } from "../plan/candidates.ts";
import type { Facts } from "../plan/world.ts";
import { taskFiles } from "../tasks/sources.ts";

export interface CheckNeeds {
  ledger: Records;
  trunk: Pick<Trunk, "requireHead">;
  queue: Pick<MergeQueue, "stack" | "dryRun">;
}

/** Gates the commit that the merge queue would make of a change now, so that a pass is cached when it lands. */
export async function checkCandidate(needs: CheckNeeds, candidate: Candidate, signal: AbortSignal): Promise<Reply> {
  const { queue, trunk, ledger } = needs;
  const { entries } = queue.stack;
  const tip = entries.some(({ result }) => result?.kind === "red") ? undefined : entries.at(-1)?.commit;
  const onTip = tip === undefined ? undefined : await queue.dryRun(candidate, tip, signal);
  // A red result may be caused by what waits in the queue, which is not for this change to fix.
  const isFinal = onTip && (onTip.kind === "green" || tip === trunk.requireHead());
  const result = isFinal ? onTip : await queue.dryRun(candidate, trunk.requireHead(), signal);
  if (result.kind !== "conflict" || candidate.origin === "owner") return replyFor(result, ledger);
  // A builder cannot rebase while it runs, but it can still find out whether its own work passes.
  const note = `It conflicts with newer work in ${result.files.join(", ")}; you will be resumed to resolve that. On its own base:`;
  const reply = replyFor(await queue.dryRun(candidate, candidate.work.base, signal), ledger);
  return { ...reply, text: `${note}\n${reply.text}` };
}

/** The owner's `nightmill check`: gates the checkout's working files on top of the branch. */
export async function checkCheckout(
  needs: CheckNeeds & { clone: Clone; facts(): Facts },
  signal: AbortSignal,
): Promise<Reply> {
  const { clone, trunk } = needs;
  const facts = needs.facts();
  const work = await revertFiles(clone, await snapshotCheckout(clone, trunk.requireHead()), taskFiles(facts.config));
  const record = { ...newRecord("your-checkout"), origin: "owner" as const };
  return checkCandidate(needs, candidateOf(record, work, undefined, facts), signal);
}

/** For `doctor`: runs `setup` and the gates on the branch as it is. A red result files no repair. */
export async function checkBase(
  { ledger, trunk, gatekeeper }: Omit<CheckNeeds, "queue"> & { gatekeeper: Gatekeeper },
  signal: AbortSignal,
): Promise<Reply> {
  const head = trunk.requireHead();
  const result = await gatekeeper.gate({ commit: head, base: head, purpose: "base", members: [] }, signal);
  if (result.kind !== "red") return replyFor(result, ledger);
  return { exit: 1, text: `${result.evidence.trimEnd()}\n${result.reason} (log: ${result.log})` };
}

function replyFor(result: GateResult | Conflict, { factory }: Records): Reply {
  switch (result.kind) {
    case "green": {
      const gates = result.evidence.map(({ gate, cached }) => (cached ? `${gate} (cached)` : gate));
      return { exit: 0, text: `Passed: ${gates.join(", ")}` };
    }
    case "red": {
      const onBase =
        factory.redBase?.gate === result.gate ? "\nThis gate fails on the branch without the change too." : "";
      return { exit: 1, text: `${result.evidence.trimEnd()}\n${result.reason}${onBase}` };
    }
    case "conflict":
      return {
        exit: 1,
        text: `The change conflicts with the branch in ${result.files.join(", ")}. Rebase it, and check again.`,
      };
    case "could-not-run":
      return { exit: 1, text: `The gates could not run: ${result.reason}` };
    case "stopped":
      return { exit: 1, text: "The check was stopped." };
  }
}
