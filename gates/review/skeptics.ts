import type { Agent } from "../../config/config.ts";
import type { Blocker } from "../../ledger/events/task.ts";
import { findersFirst, viewFor } from "./finders.ts";
import { findPart, type Part, type View } from "./material.ts";
import { type Prompt, REFUTE, type SkepticAnswer } from "./prompts.ts";
import type { ReviewCall } from "./request.ts";
import type { ReviewRound } from "./round.ts";
import { formatClaims } from "./synthesis.ts";

export type Claim = Blocker & { part?: Part };

/** One skeptic's answers: whether each id is refuted. An id that is absent got no answer. */
export interface SkepticVotes {
  refuted: Map<string, boolean>;
  calls: ReviewCall[];
  /** Some call got no valid answer from anyone. */
  failed?: boolean;
}

export interface SkepticOptions {
  prompt: Prompt<SkepticAnswer>;
  claims: Claim[];
  agents: Agent[];
  skeptics: number;
}

/** Refuting takes a majority of all skeptics, so one that gave no answer counts as upholding the blocker. */
export const isRefuted = (id: string, votes: SkepticVotes[]): boolean =>
  votes.filter(({ refuted }) => refuted.get(id)).length > votes.length / 2;

export function runSkeptics(round: ReviewRound, options: SkepticOptions): Promise<SkepticVotes[]> {
  const batches = batchClaims(round, options.claims);
  return Promise.all(
    Array.from({ length: options.skeptics }, async () => {
      const skeptic: SkepticVotes = { refuted: new Map(), calls: [] };
      await Promise.all(batches.map((batch) => askSkeptic(round, options, batch, skeptic)));
      return skeptic;
    }),
  );
}

interface Batch {
  part: Part;
  view: View;
  claims: Claim[];
}

/** Claims that are judged on the same text share a call. */
function batchClaims({ material }: ReviewRound, claims: Claim[]): Batch[] {
  const batches: Batch[] = [];
  for (const claim of claims) {
    const part = claim.part ?? findPart(material, claim);
    const view = viewFor(claim.finders);
    if (!part) continue;
    const batch = batches.find((other) => other.part[other.view] === part[view]);
    if (batch) batch.claims.push(claim);
    else batches.push({ part, view, claims: [claim] });
  }
  return batches;
}

async function askSkeptic(
  round: ReviewRound,
  { prompt, agents }: SkepticOptions,
  batch: Batch,
  skeptic: SkepticVotes,
): Promise<void> {
  const read = ({ verdicts }: SkepticAnswer): [string, boolean][] =>
    batch.claims.flatMap(({ id }) => {
      const own = verdicts.filter((verdict) => verdict.id === id);
      return own.length > 0 ? [[id, own.every(({ refuted }) => refuted)]] : [];
    });
  const { material, readFolder } = await round.inputFor(batch.part, batch.view);
  const reply = await round.client.ask(prompt === REFUTE ? agents : findersFirst(agents, batch.claims), {
    prompt,
    material: `${material}\n\n${formatClaims(batch.claims)}`,
    readFolder,
    countFindings(answer) {
      const refuted = read(answer).filter(([, refuted]) => refuted).length;
      // In a recheck, "refuted" means that the blocker was fixed, which does not count as overturned.
      return {
        blockers: batch.claims.length - refuted,
        improvements: 0,
        overturned: prompt === REFUTE ? refuted : 0,
      };
    },
  });
  skeptic.failed ||= !reply;
  if (!reply) return;
  for (const [id, refuted] of read(reply.answer)) skeptic.refuted.set(id, refuted);
  skeptic.calls.push(reply.call);
}
