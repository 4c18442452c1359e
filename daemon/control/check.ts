import type { Candidate } from "../../gates/land/candidate.ts";
import { type DryRun, dryRun } from "../../gates/land/dry-run.ts";
import type { Factory } from "../factory.ts";
import type { Reply } from "./requests.ts";

/** Gates what the queue would make of a change if it arrived now, so that a pass is there at landing. */
export async function checkCandidate(factory: Factory, candidate: Candidate, signal: AbortSignal): Promise<Reply> {
  const { chain } = factory.queue;
  const tip = chain.marks.includes("red") ? undefined : chain.links.at(-1)?.commit;
  const onTip = tip === undefined ? undefined : await dryRun(factory, candidate, tip, signal);
  // What waits in the queue may be the cause of a red, and is not this change's to mend.
  const isFinal = onTip && (onTip.kind === "green" || tip === factory.head);
  let result = isFinal ? onTip : await dryRun(factory, candidate, factory.head, signal);
  if (result.kind !== "conflict" || candidate.origin === "owner") return replyTo(result, factory);
  // A builder cannot rebase in mid-turn, but it can still learn whether its own work holds.
  const note = `It conflicts with newer work in ${result.files.join(", ")}; you will be resumed to resolve that. On its own base:`;
  result = await dryRun(factory, candidate, candidate.work.base, signal);
  const reply = replyTo(result, factory);
  return { ...reply, text: `${note}\n${reply.text}` };
}

/** Runs `setup` and the gates on the branch as it is. A red is only told: no repair is filed for it. */
export async function checkBase(factory: Factory, signal: AbortSignal): Promise<Reply> {
  const { head, gatekeeper } = factory;
  const verdict = await gatekeeper.gate({ commit: head, base: head, purpose: "base", members: [] }, signal);
  if (verdict.kind !== "red") return replyTo(verdict, factory);
  return { exit: 1, text: `${verdict.evidence.trimEnd()}\n${verdict.reason} (log: ${verdict.log})` };
}

function replyTo(result: DryRun, { ledger }: Factory): Reply {
  switch (result.kind) {
    case "green":
      return {
        exit: 0,
        text: `Passed: ${result.evidence.map(({ gate, cached }) => (cached ? `${gate} (cached)` : gate)).join(", ")}`,
      };
    case "red": {
      const base =
        ledger.factory.redBase?.gate === result.gate ? "\nThis gate fails on the branch without the change too." : "";
      return { exit: 1, text: `${result.evidence.trimEnd()}\n${result.reason}${base}` };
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
