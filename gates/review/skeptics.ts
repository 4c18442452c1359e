import type { Agent } from "../../config/config.ts";
import type { Blocker } from "../../ledger/events/task.ts";
import { findersFirst, viewFor } from "./finders.ts";
import { type Part, partShowing, type View } from "./material.ts";
import { type Question, REFUTE, type Verdicts } from "./questions.ts";
import type { ReviewCall } from "./request.ts";
import type { Sitting } from "./sitting.ts";
import { listing } from "./synthesis.ts";

export type Claim = Blocker & { part?: Part };

/** One skeptic's answers: whether each id is refuted. An id that is absent got no answer. */
export interface Ballot {
  refuted: Map<string, boolean>;
  calls: ReviewCall[];
  /** Some call got no valid answer from anyone. */
  failed?: boolean;
}

export interface Challenge {
  question: Question<Verdicts>;
  claims: Claim[];
  agents: Agent[];
  skeptics: number;
}

/** It takes a majority of the seats, so a skeptic that fails counts for the blocker. */
export const isRefuted = (id: string, ballots: Ballot[]): boolean =>
  ballots.filter(({ refuted }) => refuted.get(id)).length > ballots.length / 2;

export function runSkeptics(sitting: Sitting, challenge: Challenge): Promise<Ballot[]> {
  const batches = batchesOf(sitting, challenge.claims);
  return Promise.all(
    Array.from({ length: challenge.skeptics }, async () => {
      const ballot: Ballot = { refuted: new Map(), calls: [] };
      await Promise.all(batches.map((batch) => vote(sitting, challenge, batch, ballot)));
      return ballot;
    }),
  );
}

interface Batch {
  part: Part;
  view: View;
  claims: Claim[];
}

/** Claims that are judged on the same text share a call. */
function batchesOf({ material }: Sitting, claims: Claim[]): Batch[] {
  const batches: Batch[] = [];
  for (const claim of claims) {
    const [part, view] = [claim.part ?? partShowing(material, claim), viewFor(claim.finders)];
    if (!part) continue;
    const batch = batches.find((other) => other.part[other.view] === part[view]);
    if (batch) batch.claims.push(claim);
    else batches.push({ part, view, claims: [claim] });
  }
  return batches;
}

async function vote(sitting: Sitting, { question, agents }: Challenge, batch: Batch, ballot: Ballot): Promise<void> {
  const read = ({ verdicts }: Verdicts): [string, boolean][] =>
    batch.claims.flatMap(({ id }) => {
      const own = verdicts.filter((verdict) => verdict.id === id);
      return own.length > 0 ? [[id, own.every(({ refuted }) => refuted)]] : [];
    });
  const { material, readFolder } = await sitting.show(batch.part, batch.view);
  const reply = await sitting.hearing.ask(question === REFUTE ? agents : findersFirst(agents, batch.claims), {
    question,
    material: `${material}\n\n${listing(batch.claims)}`,
    readFolder,
    tally(answer) {
      const refuted = read(answer).filter(([, refuted]) => refuted).length;
      // A blocker that was repaired was not overturned.
      return {
        blockers: batch.claims.length - refuted,
        improvements: 0,
        overturned: question === REFUTE ? refuted : 0,
      };
    },
  });
  ballot.failed ||= !reply;
  if (!reply) return;
  for (const [id, refuted] of read(reply.answer)) ballot.refuted.set(id, refuted);
  ballot.calls.push(reply.call);
}
