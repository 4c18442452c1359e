import type { Agent } from "../../config/config.ts";
import type { Eligible } from "./independence.ts";
import type { Part, View } from "./material.ts";
import { FIND } from "./questions.ts";
import type { Remark, ReviewCall } from "./request.ts";
import type { Sitting } from "./sitting.ts";

const CLAIM_CHARACTERS = 4000;

export interface Finding extends Remark {
  severity: "blocker" | "improvement";
  /** Each is an agent's name and its seat, such as `gpt#2`. */
  finders: string[];
  part?: Part;
  /** The id of a blocker that is still open from an earlier round. */
  id?: string;
}

/** What one finder made of one part. With no `agent`, none of the `candidates` answered. */
export interface Report {
  seat: number;
  candidates: Agent[];
  agent?: Agent;
  call?: ReviewCall;
  findings: Finding[];
}

/** The first seat reads without the change's comments; so does whoever judges what it found. */
export const viewFor = (finders: string[]): View =>
  finders.some((name) => name.endsWith("#1")) ? "blanked" : "written";

/** The agents, with those that found one of these blockers first. */
export function findersFirst(agents: Agent[], blockers: Pick<Finding, "finders">[]): Agent[] {
  const names = new Set(blockers.flatMap(({ finders }) => finders.map((name) => name.replace(/#\d+$/, ""))));
  return agents.toSorted((a, b) => Number(names.has(b.name)) - Number(names.has(a.name)));
}

export function runFinders(sitting: Sitting, reviewers: Eligible, count: number): Promise<Report[]> {
  const seats = Array.from({ length: count }, (_, at) => at + 1);
  return Promise.all(
    sitting.material.parts.flatMap((part) =>
      seats.map((seat) => find(sitting, part, seat, seat === 1 ? reviewers.deciding : reviewers.all)),
    ),
  );
}

async function find({ hearing, show }: Sitting, part: Part, seat: number, candidates: Agent[]): Promise<Report> {
  const reply = await hearing.ask(candidates, {
    question: FIND,
    ...(await show(part, viewFor([`#${seat}`]))),
    tally({ findings }) {
      const blockers = findings.filter(({ severity }) => severity === "blocker").length;
      return { blockers, improvements: findings.length - blockers, overturned: 0 };
    },
  });
  if (!reply) return { seat, candidates, findings: [] };
  const findings = reply.answer.findings.map(({ severity, file, line, claim }) => ({
    severity,
    file: file.replace(/^\.\//, ""),
    line: line !== null && line >= 1 ? Math.floor(line) : undefined,
    claim:
      claim.length > CLAIM_CHARACTERS ? `${claim.slice(0, CLAIM_CHARACTERS)}… (the log has the rest)` : claim.trim(),
    finders: [`${reply.agent.name}#${seat}`],
    part,
  }));
  return { seat, candidates, agent: reply.agent, call: reply.call, findings };
}
