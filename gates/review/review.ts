import { log } from "../../common/log.ts";
import type { Agent } from "../../config/config.ts";
import type { Blocker } from "../../ledger/events/task.ts";
import { reviewBriefly } from "./brief.ts";
import { depthOf } from "./depth.ts";
import { type Finding, hasReadAll, runFinders } from "./finders.ts";
import { type EligibleReviewers, eligibleReviewers, explainNoReviewer, sharesVendor } from "./independence.ts";
import { FIND, RECHECK, REFUTE } from "./prompts.ts";
import { type ReviewContext, type ReviewOutcome, type ReviewRequest, UnreviewableError } from "./request.ts";
import { ReviewerClient } from "./reviewer-client.ts";
import { type ReviewRound, withReviewRound } from "./round.ts";
import { findSince, recordReading, type Since } from "./since.ts";
import { type Claim, isRefuted, runSkeptics } from "./skeptics.ts";
import { synthesise } from "./synthesis.ts";

export type { ReviewContext, ReviewOutcome, ReviewRequest };

/** One round of review. It approves only if every finder answered on every part and no blocker is left open. */
export async function reviewChange(request: ReviewRequest, context: ReviewContext): Promise<ReviewOutcome> {
  const startedAt = Date.now();
  const outcome = await runRound(request, context);
  const { attempt, shadow } = context;
  const fields = { task: request.task.id, attempt, shadow, outcome: outcome.kind, durationMs: Date.now() - startedAt };
  // Claims and reasons are left out, as they may quote the change.
  if ("reviewer" in outcome) {
    log.info({ ...fields, reviewer: outcome.reviewer, blockers: outcome.blockers.length }, "review round ended");
  } else if (outcome.kind === "stopped") log.info(fields, "review round ended");
  else log.warn({ ...fields, until: outcome.kind === "wait" ? outcome.until : undefined }, "review round ended");
  return outcome;
}

async function runRound(request: ReviewRequest, context: ReviewContext): Promise<ReviewOutcome> {
  const reviewers = eligibleReviewers(request, context.config);
  if (reviewers.deciding.length === 0)
    return { kind: "no-verdict", reason: explainNoReviewer(reviewers, request, context.config) };
  // Both tries share it, so that an agent that has failed is not asked again.
  const client = new ReviewerClient(request, context);
  const read = (finders: EligibleReviewers, since?: Since): Promise<ReviewOutcome> => {
    const use = async (round: ReviewRound): Promise<ReviewOutcome> => {
      const outcome = await (request.isBrief
        ? reviewBriefly(round, finders.deciding, context.config)
        : runStages(round, finders, reviewers.deciding, context));
      if (client.stopped) return { kind: "stopped" };
      // A blocker that no skeptic could be paid to examine must not cost the builder an attempt.
      return (outcome.kind !== "approved" && client.unpaidOutcome) || outcome;
    };
    return withReviewRound(request, context, use, { since, client });
  };
  try {
    const since = await findSince(request, reviewers.deciding, context.config);
    if (!since) return await read(reviewers);
    // Only the reviewer that read the rest may approve on the edits alone. Any other reads the whole change.
    const outcome = await read({ all: [since.reviewer], deciding: [since.reviewer] }, since);
    return "reason" in outcome && reviewers.deciding.length > 1 ? await read(reviewers) : outcome;
  } catch (error) {
    if (!(error instanceof UnreviewableError)) throw error;
    return {
      kind: "no-verdict",
      reason: `${error.message} Split the change, or read it yourself.`,
      isUnreviewable: true,
    };
  }
}

/** `reviewers` are the finders, and `agents` the skeptics. */
async function runStages(
  round: ReviewRound,
  reviewers: EligibleReviewers,
  agents: Agent[],
  context: ReviewContext,
): Promise<ReviewOutcome> {
  const { client } = round;
  const { request, unshown } = round.material;
  const { earlier, builtBy } = request;
  const { skeptics } = context.config.review;
  const finders = depthOf(request) === "narrow" ? 1 : context.config.review.finders;
  // The first finder must be a deciding reviewer. Until one is free, calls to the other finders would be wasted.
  if (reviewers.deciding.every((agent) => context.waitFor(agent)))
    return client.outcomeWithoutAnswer(reviewers.deciding, FIND);

  const finderResults = await runFinders(round, reviewers, finders);
  const found = finderResults.flatMap((result) => result.findings);
  const unanswered = finderResults.find((result) => !result.agent);
  const reviewer = finderResults.find((result) => result.agent)?.agent;
  if (!reviewer || (unanswered && !found.some(isBlocker)))
    return client.outcomeWithoutAnswer(unanswered?.candidates ?? agents, FIND);

  const claims = earlier?.open ?? [];
  const recheckVotes = await runSkeptics(round, { prompt: RECHECK, claims, agents, skeptics: Math.max(1, skeptics) });
  const open = claims.filter(({ id }) => !isRefuted(id, recheckVotes));
  const carriedOver = open.map((blocker): Finding => ({ ...blocker, severity: "blocker" }));
  const merged = await synthesise(client, reviewer, [...carriedOver, ...found]);

  const newBlockers = assignIds(
    merged.filter((finding) => isBlocker(finding) && !finding.id),
    claims,
  );
  const votes = await runSkeptics(round, { prompt: REFUTE, claims: newBlockers, agents, skeptics });
  const upheld = newBlockers.filter(({ id }) => !isRefuted(id, votes));

  if (upheld.length === 0) {
    if (unanswered && open.length === 0) return client.outcomeWithoutAnswer(unanswered.candidates, FIND);
    // If no skeptic confirmed an open blocker, it may be fixed already. Waiting for one saves the builder an attempt.
    const noneConfirmed =
      open.length > 0 && open.every(({ id }) => !recheckVotes.some(({ refuted }) => refuted.get(id) === false));
    const fallback = noneConfirmed ? client.outcomeWithoutAnswer(agents, RECHECK) : undefined;
    if (fallback?.kind === "wait") return fallback;
  }
  // Each open blocker keeps its own id, even where the synthesis took two of them for one.
  const kept = open.map((blocker) => ({ ...blocker, ...merged.find(({ id }) => id === blocker.id), id: blocker.id }));
  const blockers = [...kept, ...upheld].map(({ id, file, line, claim, finders }) => ({
    id,
    file,
    line,
    claim,
    finders,
  }));
  return {
    kind: blockers.length > 0 ? "blocked" : "approved",
    reviewer: reviewer.name,
    sameVendor: finderResults.some(({ agent }) => agent && sharesVendor(agent, builtBy)),
    blockers,
    improvements: merged.filter((one) => !isBlocker(one)).map(({ file, line, claim }) => ({ file, line, claim })),
    reading: hasReadAll(finderResults, reviewer)
      ? recordReading(request, context.config, { reviewer, unshown, raised: upheld.map(({ id }) => id) })
      : undefined,
  };
}

const isBlocker = ({ severity }: Finding): boolean => severity === "blocker";

/** Numbering continues from the previous round's blockers. */
function assignIds(findings: Finding[], earlier: Blocker[]): Claim[] {
  const last = earlier.reduce((most, { id }) => Math.max(most, Number(/\d+$/.exec(id)?.[0] ?? 0)), 0);
  return findings.map((finding, at) => ({ ...finding, id: `B${last + at + 1}` }));
}
