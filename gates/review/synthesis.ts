import { formatLocation } from "../../common/format.ts";
import type { Agent } from "../../config/config.ts";
import type { Finding } from "./finders.ts";
import { MERGE } from "./prompts.ts";
import type { Remark } from "./request.ts";
import type { ReviewerClient } from "./reviewer-client.ts";

export interface MergedFinding extends Finding {
  members: Finding[];
}

/** Formats claims as one line of JSON. It ends the material, where a `command` agent expects it. */
export function formatClaims(remarks: (Remark & { id: string })[]): string {
  const findings = remarks.map(({ id, file, line, claim }) => ({ id, file, line, claim }));
  return `# The claims\n${JSON.stringify({ findings })}\n`;
}

/**
 * Merges duplicates. The model only says which findings belong together; their wording, severity and finders are
 * carried over by code, and a grouping that loses or repeats one is thrown away.
 */
export async function synthesise(client: ReviewerClient, agent: Agent, findings: Finding[]): Promise<MergedFinding[]> {
  const alike = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.file, finding.line, finding.claim]);
    alike.set(key, [...(alike.get(key) ?? []), finding]);
  }
  const distinct = new Map([...alike.values()].map((members, at) => [`F${at + 1}`, members]));
  const unmerged = [...distinct].map(([id, members]) => ({ ...merge(members), label: id }));
  if (!mayHoldDuplicates(unmerged)) return unmerged;

  const reply = await client.ask([agent], {
    prompt: MERGE,
    material: formatClaims(unmerged.map((finding) => ({ ...finding, id: finding.label }))),
    validate({ groups }) {
      const ids = groups.flatMap((group) => group.ids).sort();
      return JSON.stringify(ids) === JSON.stringify([...distinct.keys()].sort()) ? undefined : "lost or repeated an id";
    },
    countFindings: ({ groups }) => ({
      ...{ blockers: 0, improvements: 0 },
      overturned: distinct.size - groups.filter(({ ids }) => ids.length > 0).length,
    }),
  });
  if (!reply) return unmerged;
  const groups = reply.answer.groups.map(({ ids }) => ids.flatMap((id) => distinct.get(id) ?? []));
  return groups.filter((members) => members.length > 0).map(merge);
}

/** A finder does not repeat itself, so findings that all came from one finder are distinct. */
function mayHoldDuplicates(findings: MergedFinding[]): boolean {
  const sources = findings.map(({ members }) => new Set(members.flatMap(({ id, finders }) => (id ? "" : finders))));
  const [first = []] = sources;
  return findings.length > 1 && ![...first].some((source) => sources.every((own) => own.has(source)));
}

function merge(members: Finding[]): MergedFinding {
  const weight = ({ id, severity }: Finding): number => (id ? 2 : Number(severity === "blocker"));
  const lead = members.reduce((best, member) => (weight(member) > weight(best) ? member : best));
  let { claim } = lead;
  for (const member of members) {
    if (!claim.includes(member.claim)) claim += ` Also reported, at ${formatLocation(member)}: ${member.claim}`;
  }
  return { ...lead, claim, finders: [...new Set(members.flatMap(({ finders }) => finders))], members };
}
