import { type ReviewContext, type ReviewOutcome, type ReviewRequest, reviewChange } from "./review.ts";

export interface ShadowVerdict {
  agent: string;
  agreed: boolean;
  blockers: number;
}

/**
 * Repeats a review with the reference reviewer, which is told nothing of the first. There is no result where either
 * gave no verdict, or where the reference is the reviewer itself or not independent of the builder.
 */
export async function shadowReview(
  request: ReviewRequest,
  context: ReviewContext,
  outcome: ReviewOutcome,
): Promise<ShadowVerdict | undefined> {
  const { config } = context;
  const agent = config.review.shadow?.reviewer;
  if (!agent || !("reviewer" in outcome) || outcome.reviewer === agent) return undefined;
  const second = await reviewChange(
    // Nothing lands on this verdict, so the reference may be an advisory reviewer even in a critical zone.
    { ...request, earlier: undefined, reasons: request.reasons.map((reason) => ({ ...reason, critical: false })) },
    {
      ...context,
      shadow: true,
      config: { ...config, review: { ...config.review, reviewers: [agent] } },
      waitFor: (candidate) => context.waitFor(candidate),
      record: (event) => context.record({ ...event, shadow: true }),
    },
  );
  return "reviewer" in second
    ? { agent, agreed: second.kind === outcome.kind, blockers: second.blockers.length }
    : undefined;
}
