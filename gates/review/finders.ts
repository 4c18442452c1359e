import type { Agent } from "../../config/config.ts";
import type { View } from "./changed-files.ts";
import type { EligibleReviewers } from "./independence.ts";
import type { Part } from "./parts.ts";
import { FIND } from "./prompts.ts";
import type { Remark, ReviewCall } from "./request.ts";
import type { ReviewRound } from "./round.ts";

const CLAIM_CHARACTERS = 4000;

export interface Finding extends Remark {
  severity: "blocker" | "improvement";
  /** Each is an agent's name and its finder number, such as `gpt#2`. */
  finders: string[];
  part?: Part;
  /** The id of a blocker that is still open from an earlier round. */
  id?: string;
}

/** One finder's findings on one part of the change. If `agent` is absent, none of the `candidates` answered. */
export interface FinderResult {
  finderNumber: number;
  candidates: Agent[];
  agent?: Agent;
  call?: ReviewCall;
  findings: Finding[];
}

/** The first finder reads the change without its added comments, and so do the skeptics of its findings. */
export const viewFor = (finders: string[]): View =>
  finders.some((name) => name.endsWith("#1")) ? "blanked" : "written";

/** The agents, with those that found one of these blockers first. */
export function findersFirst(agents: Agent[], blockers: Pick<Finding, "finders">[]): Agent[] {
  const names = new Set(blockers.flatMap(({ finders }) => finders.map((name) => name.replace(/#\d+$/, ""))));
  return agents.toSorted((a, b) => Number(names.has(b.name)) - Number(names.has(a.name)));
}

export function runFinders(round: ReviewRound, reviewers: EligibleReviewers, count: number): Promise<FinderResult[]> {
  const finderNumbers = Array.from({ length: count }, (_, at) => at + 1);
  return Promise.all(
    round.material.parts.flatMap((part) =>
      finderNumbers.map((finderNumber) =>
        askFinder(round, {
          ...{ prompt: FIND, part, finderNumber },
          view: viewFor([`#${finderNumber}`]),
          candidates: finderNumber === 1 ? reviewers.deciding : reviewers.all,
        }),
      ),
    ),
  );
}

/** Whether every finder answered, and this agent was the first of them on every part. */
export const hasReadAll = (results: FinderResult[], reviewer: Agent): boolean =>
  results.every(({ agent, finderNumber }) => (finderNumber === 1 ? agent === reviewer : agent !== undefined));

interface FinderCall extends Pick<FinderResult, "finderNumber" | "candidates"> {
  prompt: typeof FIND;
  part: Part;
  view: View;
}

export async function askFinder(
  { client, inputFor }: ReviewRound,
  { prompt, part, view, finderNumber, candidates }: FinderCall,
): Promise<FinderResult> {
  const reply = await client.ask(candidates, {
    prompt,
    ...(await inputFor(part, view)),
    countFindings({ findings }) {
      const blockers = findings.filter(({ severity }) => severity === "blocker").length;
      return { blockers, improvements: findings.length - blockers, overturned: 0 };
    },
  });
  if (!reply) return { finderNumber, candidates, findings: [] };
  const findings = reply.answer.findings.map(({ severity, file, line, claim }) => ({
    severity,
    file: file.replace(/^\.\//, ""),
    line: line !== null && line >= 1 ? Math.floor(line) : undefined,
    claim:
      claim.length > CLAIM_CHARACTERS ? `${claim.slice(0, CLAIM_CHARACTERS)}… (the log has the rest)` : claim.trim(),
    finders: [`${reply.agent.name}#${finderNumber}`],
    part,
  }));
  return { finderNumber, candidates, agent: reply.agent, call: reply.call, findings };
}
