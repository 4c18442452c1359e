import { listSome } from "../../common/format.ts";
import type { Proof } from "../events/task.ts";
import type { TaskRecord } from "./task.ts";

/** What a tick rests on: a test or check that failed before the change, a review, or neither. */
export type Evidence = "proven" | "reviewed" | "unproven";

export const NOTHING_PROVES_IT = "No test or check fails without the change";

export const changesTestedBehaviour = (proof: Proof | undefined): boolean =>
  proof !== undefined && proof.broken.length + proof.missing.length > 0;

export const isProven = (proof: Proof | undefined): boolean =>
  proof !== undefined && proof.provenBy.length > 0 && proof.doubts.length === 0 && !changesTestedBehaviour(proof);

export const evidenceOf = ({ proof, review }: TaskRecord): Evidence =>
  isProven(proof) ? "proven" : review?.approvedBy ? "reviewed" : "unproven";

/** What a proof has shown, a sentence for each finding, the gravest first. */
export function describeProof(proof: Proof, most = 5): string[] {
  const { provenBy, broken, missing, doubts } = proof;
  const about = (names: string[], what: string) => (names.length > 0 ? [`${what}: ${listSome(names, most)}`] : []);
  const findings = [
    ...about(broken, "It changes tested behaviour. The old tests fail on the new code"),
    ...about(missing, "Tests that ran before the change no longer run"),
    ...doubts,
    ...about(
      provenBy,
      `${isProven(proof) ? "Fails" : "That is not settled by what fails"} without the change, and passes with it`,
    ),
  ];
  return findings.length > 0 ? findings : ["Nothing in it needs proof"];
}
