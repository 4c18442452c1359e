import type { Blocker } from "../../ledger/events/task.ts";
import { type Finding, runFinders } from "./finders.ts";
import { type Eligible, eligibleReviewers, sharesVendor, whyNobody } from "./independence.ts";
import { FIND, RECHECK, REFUTE } from "./questions.ts";
import { type ReviewContext, type ReviewOutcome, type ReviewRequest, Unreviewable } from "./request.ts";
import { type Sitting, withSitting } from "./sitting.ts";
import { type Claim, isRefuted, runSkeptics } from "./skeptics.ts";
import { synthesise } from "./synthesis.ts";

export type { ReviewContext, ReviewOutcome, ReviewRequest };

/** One round of review. It approves only if every finder answered on every part and no blocker is left open. */
export async function reviewChange(request: ReviewRequest, panel: ReviewContext): Promise<ReviewOutcome> {
  const reviewers = eligibleReviewers(request, panel.config);
  if (reviewers.deciding.length === 0)
    return { kind: "no-verdict", reason: whyNobody(reviewers, request, panel.config) };
  try {
    return await withSitting(request, panel, async (sitting) => {
      const outcome = await deliberate(sitting, reviewers, request, panel);
      return sitting.hearing.stopped ? { kind: "stopped" } : outcome;
    });
  } catch (error) {
    if (!(error instanceof Unreviewable)) throw error;
    return { kind: "no-verdict", reason: `${error.message} Split the change, or read it yourself.` };
  }
}

async function deliberate(
  sitting: Sitting,
  reviewers: Eligible,
  { earlier, builtBy }: ReviewRequest,
  panel: ReviewContext,
): Promise<ReviewOutcome> {
  const { hearing } = sitting;
  const { finders, skeptics } = panel.config.review;
  const agents = reviewers.deciding;
  // The other seats would be paid for again once the first can be filled.
  if (agents.every((agent) => panel.waitFor(agent))) return hearing.impasse(agents, FIND);

  const reports = await runFinders(sitting, reviewers, finders);
  const found = reports.flatMap((report) => report.findings);
  const gap = reports.find((report) => !report.agent);
  const reviewer = reports.find((report) => report.agent)?.agent;
  if (!reviewer || (gap && !found.some(isBlocker))) return hearing.impasse(gap?.candidates ?? agents, FIND);

  const claims = earlier?.open ?? [];
  const answers = await runSkeptics(sitting, { question: RECHECK, claims, agents, skeptics: Math.max(1, skeptics) });
  const open = claims.filter(({ id }) => !isRefuted(id, answers));
  const carried = open.map((blocker): Finding => ({ ...blocker, severity: "blocker" }));
  const merged = await synthesise(hearing, reviewer, [...carried, ...found]);

  const fresh = numbered(
    merged.filter((finding) => isBlocker(finding) && !finding.id),
    claims,
  );
  const ballots = await runSkeptics(sitting, { question: REFUTE, claims: fresh, agents, skeptics });
  const upheld = fresh.filter(({ id }) => !isRefuted(id, ballots));

  if (upheld.length === 0) {
    if (gap && open.length === 0) return hearing.impasse(gap.candidates, FIND);
    // Sending the builder back would cost an attempt for what may be repaired already.
    const unheard =
      open.length > 0 && open.every(({ id }) => !answers.some(({ refuted }) => refuted.get(id) === false));
    const impasse = unheard ? hearing.impasse(agents, RECHECK) : undefined;
    if (impasse?.kind === "wait") return impasse;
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
    sameVendor: reports.some(({ agent }) => agent && sharesVendor(agent, builtBy)),
    blockers,
    improvements: merged.filter((one) => !isBlocker(one)).map(({ file, line, claim }) => ({ file, line, claim })),
  };
}

const isBlocker = ({ severity }: Finding): boolean => severity === "blocker";

/** Ids go on from those of the round before. */
function numbered(findings: Finding[], earlier: Blocker[]): Claim[] {
  const last = earlier.reduce((most, { id }) => Math.max(most, Number(/\d+$/.exec(id)?.[0] ?? 0)), 0);
  return findings.map((finding, at) => ({ ...finding, id: `B${last + at + 1}` }));
}
