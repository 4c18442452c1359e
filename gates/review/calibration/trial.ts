import { locationOf } from "../../../common/phrases.ts";
import type { Agent } from "../../../config/config.ts";
import { type Finding, type Report, runFinders } from "../finders.ts";
import { Hearing } from "../hearing.ts";
import { FIND, MERGE, REFUTE } from "../questions.ts";
import type { Remark, ReviewCall, ReviewContext, ReviewRequest } from "../request.ts";
import { withSitting } from "../sitting.ts";
import { type Ballot, runSkeptics } from "../skeptics.ts";
import { synthesise } from "../synthesis.ts";
import { JUDGE, judge } from "./judge.ts";
import type { Staged } from "./repository.ts";
import type { Case } from "./set.ts";

export interface Plan {
  reviewers: Agent[];
  judge: Agent;
  repeats: number;
  /** The largest panel. Smaller ones are scored from its first seats. */
  finders: number;
  skeptics: number;
}

/** One review by the largest panel, with every seat's answer kept apart. */
export interface Review {
  reports: Report[];
  synthesis?: ReviewCall;
  /** What the skeptics were asked about. A false claim has no members. */
  claims: { id: string; members: Finding[] }[];
  ballots: Ballot[];
}

export interface Trial {
  sample: Case;
  planted: Review;
  control: Review;
  matched: Map<Finding, string[]>;
}

/** A trial, or why it cannot be scored: an error must not pass for a recall of zero. */
export async function runTrial(
  staged: Staged,
  reviewer: Agent,
  plan: Plan,
  panel: ReviewContext,
): Promise<Trial | string> {
  const { sample } = staged;
  const planted = await review(staged.planted, sample.falseClaims, reviewer, plan, panel);
  if (typeof planted === "string") return planted;
  const hearing = new Hearing(staged.planted, panel);
  const findings = planted.reports.flatMap((report) => report.findings);
  const matched = await judge(hearing, plan.judge, sample.defects, findings);
  if (!matched) return `The judge gave no answer. ${hearing.excuses([plan.judge], JUDGE)}`;
  const control = await review(staged.control, [], reviewer, plan, panel);
  return typeof control === "string" ? control : { sample, planted, control, matched };
}

function review(
  request: ReviewRequest,
  falseClaims: Remark[],
  reviewer: Agent,
  { finders, skeptics }: Plan,
  panel: ReviewContext,
): Promise<Review | string> {
  let synthesis: ReviewCall | undefined;
  // A synthesis that fails is paid for too.
  const record = (call: ReviewCall): void => {
    if (call.role === MERGE.role) synthesis = call;
    panel.record(call);
  };
  return withSitting(request, { ...panel, record }, async (sitting) => {
    const { hearing } = sitting;
    const agents = [reviewer];
    const reports = await runFinders(sitting, { all: agents, deciding: agents }, finders);
    if (reports.some((report) => !report.agent)) return `A finder gave no answer. ${hearing.excuses(agents, FIND)}`;
    const merged = await synthesise(
      hearing,
      reviewer,
      reports.flatMap((report) => report.findings),
    );
    const decoys = falseClaims.map((claim) => ({ ...claim, finders: [`${reviewer.name}#1`], members: [] }));
    // Sorted and renumbered, so that neither place nor id gives a false claim away.
    const claims = [...merged.filter(({ severity }) => severity === "blocker"), ...decoys]
      .sort((a, b) => locationOf(a).localeCompare(locationOf(b), "en", { numeric: true }))
      .map((claim, at) => ({ ...claim, id: `B${at + 1}` }));
    const ballots = await runSkeptics(sitting, { question: REFUTE, claims, agents, skeptics });
    if (hearing.stopped || ballots.some((ballot) => ballot.failed)) {
      return `A skeptic gave no answer. ${hearing.excuses(agents, REFUTE)}`;
    }
    return { reports, synthesis, claims, ballots };
  });
}
