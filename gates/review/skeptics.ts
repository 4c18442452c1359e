import type { Agent } from "../../config/config.ts";
import type { Blocker } from "../../ledger/events/task.ts";
import type { View } from "./changed-files.ts";
import { findersFirst, viewFor } from "./finders.ts";
import { focusOn, layOutWhole } from "./focus.ts";
import { findPart, type Part } from "./parts.ts";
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

export async function runSkeptics(round: ReviewRound, options: SkepticOptions): Promise<SkepticVotes[]> {
  const batches = await batchClaims(round, options);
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

/** Claims about the same part share a call, which gets only what concerns them where that can be told. */
async function batchClaims({ material }: ReviewRound, { claims, prompt }: SkepticOptions): Promise<Batch[]> {
  const isRecheck = prompt !== REFUTE;
  const batches: Batch[] = [];
  let whole: Part[] | undefined;
  for (const claim of claims) {
    // A later round's finders have read only the edits, which are too little to judge a claim by.
    let part = material.since ? undefined : claim.part;
    if (!part) {
      whole ??= layOutWhole(material);
      part = findPart(whole, claim);
    }
    if (!part) continue;
    const view = viewFor(claim.finders);
    const batch = batches.find((other) => other.part[other.view] === part[view]);
    if (batch) batch.claims.push(claim);
    else batches.push({ part, view, claims: [claim] });
  }
  for (const batch of batches) batch.part = (await focusOn(material, batch.claims, isRecheck)) ?? batch.part;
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
