import { dollars } from "../../common/format.ts";
import type { ReviewCall } from "./request.ts";

/** The cost of the calls that `review` or `calibrate` made. The ledger does not record those. */
export interface ReviewCost {
  calls: number;
  /** Null unless every call reported its cost. */
  usd: number | null;
  /** The sum over the calls that did report one. */
  reportedUsd: number | null;
}

export function sumCost(calls: ReviewCall[]): ReviewCost {
  const known = calls.flatMap((call) => call.costUsd ?? []);
  const sum = known.reduce((total, usd) => total + usd, 0);
  const usd = known.length === calls.length ? sum : null;
  return { calls: calls.length, usd, reportedUsd: known.length > 0 ? sum : usd };
}

export function describeCost({ calls, usd, reportedUsd }: ReviewCost): string {
  if (calls === 0) return "No model was called.";
  const amount = usd !== null ? dollars(usd) : `unknown${reportedUsd ? ` (at least ${dollars(reportedUsd)})` : ""}`;
  return `Model calls: ${calls}. Cost: ${amount}.`;
}
