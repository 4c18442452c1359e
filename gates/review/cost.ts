import { dollars } from "../../ops/format.ts";
import type { ReviewCall } from "./request.ts";

/** Of the calls of one command, which are in no ledger. */
export interface ReviewCost {
  calls: number;
  /** Null unless every call reported its cost. */
  usd: number | null;
  reportedUsd: number | null;
}

export function costOf(calls: ReviewCall[]): ReviewCost {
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
