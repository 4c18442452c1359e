import type { Gatekeeper, GateResult } from "../run/gatekeeper.ts";
import type { Candidate, Stacked } from "./candidate.ts";
import type { LandQueue } from "./queue.ts";

export type DryRun = GateResult | Extract<Stacked, { kind: "conflict" }>;

/** Gates the commit that the queue would make of a candidate on `tip`, and lands nothing. */
export async function dryRun(
  { queue, gatekeeper }: { queue: LandQueue; gatekeeper: Gatekeeper },
  candidate: Candidate,
  tip: string,
  signal: AbortSignal,
): Promise<DryRun> {
  const stacked = await queue.chain.stackOn(candidate, tip);
  if (stacked.kind === "conflict") return stacked;
  return gatekeeper.gate({ commit: stacked.commit, base: tip, purpose: "dry-run", members: [candidate] }, signal);
}
