import type { Agent, Config } from "../../config/config.ts";
import { askFinder, hasReadAll } from "./finders.ts";
import { sharesVendor } from "./independence.ts";
import { DOES_THE_TASK } from "./prompts.ts";
import type { ReviewOutcome } from "./request.ts";
import type { ReviewRound } from "./round.ts";
import { recordReading } from "./since.ts";

/** The review of a change that nothing proves: one finder reads the diff, and no skeptic follows. */
export async function reviewBriefly(round: ReviewRound, agents: Agent[], config: Config): Promise<ReviewOutcome> {
  const { request, unshown } = round.material;
  const results = await Promise.all(
    round.material.parts.map((part) =>
      askFinder(round, { prompt: DOES_THE_TASK, view: "written", part, finderNumber: 1, candidates: agents }),
    ),
  );
  const findings = results.flatMap((result) => result.findings);
  const blockers = findings
    .filter(({ severity }) => severity === "blocker")
    .map(({ file, line, claim, finders }, at) => ({ id: `B${at + 1}`, file, line, claim, finders }));
  const reviewer = results.find(({ agent }) => agent)?.agent;
  if (!reviewer || (blockers.length === 0 && results.some(({ agent }) => !agent)))
    return round.client.outcomeWithoutAnswer(agents, DOES_THE_TASK);
  return {
    kind: blockers.length > 0 ? "blocked" : "approved",
    reviewer: reviewer.name,
    sameVendor: sharesVendor(reviewer, request.builtBy),
    blockers,
    improvements: findings.flatMap(({ severity, file, line, claim }) =>
      severity === "improvement" ? { file, line, claim } : [],
    ),
    reading: hasReadAll(results, reviewer)
      ? recordReading(request, config, { reviewer, unshown, raised: [] })
      : undefined,
  };
}
