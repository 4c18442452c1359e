import { formatLocation } from "../../../common/format.ts";
import type { Agent } from "../../../config/config.ts";
import { type FinderResult, type Finding, runFinders } from "../finders.ts";
import { FIND, MERGE, REFUTE } from "../prompts.ts";
import type { Remark, ReviewCall, ReviewContext, ReviewRequest } from "../request.ts";
import { ReviewerClient } from "../reviewer-client.ts";
import { withReviewRound } from "../round.ts";
import { runSkeptics, type SkepticVotes } from "../skeptics.ts";
import { synthesise } from "../synthesis.ts";
import { JUDGE, matchFindings } from "./judge.ts";
import type { StagedCase } from "./repository.ts";
import type { CalibrationCase } from "./set.ts";

export interface CalibrationPlan {
  reviewers: Agent[];
  judge: Agent;
  repeats: number;
  /** The largest review size. Smaller ones are scored from its first finders and skeptics. */
  finders: number;
  skeptics: number;
}

/** One review at the largest size, with each finder's and skeptic's answer kept apart. */
export interface TrialReview {
  finderResults: FinderResult[];
  synthesis?: ReviewCall;
  /** What the skeptics were asked about. A false claim has no members. */
  claims: { id: string; members: Finding[] }[];
  votes: SkepticVotes[];
}

export interface Trial {
  testCase: CalibrationCase;
  planted: TrialReview;
  control: TrialReview;
  matched: Map<Finding, string[]>;
}

/** A trial, or why it cannot be scored: an error must not pass for a recall of zero. */
export async function runTrial(
  staged: StagedCase,
  reviewer: Agent,
  plan: CalibrationPlan,
  context: ReviewContext,
): Promise<Trial | string> {
  const { testCase } = staged;
  const planted = await runReview(staged.planted, testCase.falseClaims, reviewer, plan, context);
  if (typeof planted === "string") return planted;
  const client = new ReviewerClient(staged.planted, context);
  const findings = planted.finderResults.flatMap((result) => result.findings);
  const matched = await matchFindings(client, plan.judge, testCase.defects, findings);
  if (!matched) return `The judge gave no answer. ${client.describeFailures([plan.judge], JUDGE)}`;
  const control = await runReview(staged.control, [], reviewer, plan, context);
  return typeof control === "string" ? control : { testCase, planted, control, matched };
}

function runReview(
  request: ReviewRequest,
  falseClaims: Remark[],
  reviewer: Agent,
  { finders, skeptics }: CalibrationPlan,
  context: ReviewContext,
): Promise<TrialReview | string> {
  let synthesis: ReviewCall | undefined;
  // A synthesis that fails is paid for too.
  const record = (call: ReviewCall): void => {
    if (call.role === MERGE.role) synthesis = call;
    context.record(call);
  };
  return withReviewRound(request, { ...context, record }, async (round) => {
    const { client } = round;
    const agents = [reviewer];
    const finderResults = await runFinders(round, { all: agents, deciding: agents }, finders);
    if (finderResults.some((result) => !result.agent))
      return `A finder gave no answer. ${client.describeFailures(agents, FIND)}`;
    const merged = await synthesise(
      client,
      reviewer,
      finderResults.flatMap((result) => result.findings),
    );
    const decoys = falseClaims.map((claim) => ({ ...claim, finders: [`${reviewer.name}#1`], members: [] }));
    // Sorted and renumbered, so that neither position nor id gives a false claim away.
    const claims = [...merged.filter(({ severity }) => severity === "blocker"), ...decoys]
      .sort((a, b) => formatLocation(a).localeCompare(formatLocation(b), "en", { numeric: true }))
      .map((claim, at) => ({ ...claim, id: `B${at + 1}` }));
    const votes = await runSkeptics(round, { prompt: REFUTE, claims, agents, skeptics });
    if (client.stopped || votes.some((skeptic) => skeptic.failed)) {
      return `A skeptic gave no answer. ${client.describeFailures(agents, REFUTE)}`;
    }
    return { finderResults, synthesis, claims, votes };
  });
}
