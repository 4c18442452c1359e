import type { Green } from "../run/gatekeeper.ts";
import type { StackEntry } from "./stack.ts";

/** Candidates stacked on `base`, whose last commit has passed every gate. */
export interface GatedBatch {
  base: string;
  entries: StackEntry[];
  green: Green;
}

/** `refused`: the server turned the commits down. `not-landed`: the branch had moved, or could not be reached. */
export type LandingOutcome = "landed" | "refused" | "not-landed";

/** Gets gated work onto the branch, and records in the ledger what became of each task. */
export interface Lander {
  land(batch: GatedBatch): Promise<LandingOutcome>;
}
