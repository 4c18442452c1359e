import type { Task } from "../../backlog/task.ts";
import { messageOf, UserError } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import { describeSubjectRule, fitsSubjectRule } from "../../gates/land/subject.ts";
import type { Prover } from "../../gates/proof/prover.ts";
import type { BuilderReply, Executor } from "../../lanes/executor/executor.ts";
import type { TaskRun } from "../../lanes/workspace/workspace.ts";
import { isWorthTelling, type Proof } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { changesTestedBehaviour, describeProof, isProven } from "../../ledger/records/evidence.ts";
import { newRecord } from "../../ledger/records/task.ts";
import { type CheckNeeds, checkCandidate } from "../control/check.ts";
import { isBaseGated } from "../plan/blockers.ts";
import { candidateOf, provingChecksOf } from "../plan/candidates.ts";
import type { Facts } from "../plan/world.ts";
import { maskTokens } from "../tasks/task-secrets.ts";
import { checkWork } from "./contract.ts";

const LEFT_OUT_NAMED = 10;

export interface BuilderCheckNeeds extends CheckNeeds {
  ledger: Ledger;
  executor: Executor;
  prover: Pick<Prover, "prove" | "nearestTests">;
  facts(): Facts;
}

/** A builder's `nightmill check`: the subject, the contract, the gates and the proof, as landing will judge them. */
export async function checkBuildersWork(
  needs: BuilderCheckNeeds,
  task: Task,
  run: TaskRun,
  subject: string | undefined,
  signal: AbortSignal,
): Promise<BuilderReply> {
  const { ledger, clone, trunk } = needs;
  const facts = needs.facts();
  const { config } = facts;
  if (subject !== undefined && !fitsSubjectRule(subject, config.commit.subject))
    return {
      exit: 1,
      text: `The subject must ${describeSubjectRule(config.commit.subject ?? "")}. Nothing else was checked.`,
    };
  if (subject) ledger.append({ kind: "subject.chosen", task: task.id, subject: await maskTokens(subject) });
  const record = ledger.task(task.id) ?? newRecord(task.id);
  const saved = await needs.executor.saveWork(run);
  if (!saved) throw new UserError("The worktree has gone, so there is nothing to check.");
  const contract = await checkWork({ clone, config }, task, saved, record);
  const breach = `The change breaks its contract:\n${contract.evidence}`;
  // A change that needs a protected path must still pass the gates before it can wait for the owner.
  if (!contract.passed && !contract.protectedEdits) return { exit: 1, text: breach };

  const { reply, log, passed } = await checkCandidate(needs, candidateOf(record, saved.work, task, facts), signal);
  // Only a gated head has results by test to compare with.
  const isGatedAlone = passed?.base === trunk.requireHead() && isBaseGated(ledger.factory);
  const standing =
    passed &&
    (await needs.prover
      .prove({ ...passed, candidate: { ...passed.candidate, checks: provingChecksOf(task) }, isGatedAlone }, signal)
      .then(describeStanding, (error) => [`The proof could not run: ${messageOf(error)}`]));
  if (contract.protectedEdits && !signal.aborted) ledger.append({ kind: "contract.warned", task: task.id });
  const lines = [
    ...saved.leftOut
      .filter(isWorthTelling)
      .slice(0, LEFT_OUT_NAMED)
      .map(({ path, reason }) => `${path} will not land: ${reason}.`),
    reply.text,
    ...(standing ?? []),
    ...remindOfSubject(record.subjects ?? [], config),
    ...(contract.passed ? [] : [breach]),
  ];
  return { exit: contract.passed ? reply.exit : 1, text: lines.join("\n"), log };
}

function describeStanding(proof: Proof): string[] {
  const findings = describeProof(proof);
  if (isProven(proof)) return [`The change is proven. ${findings.join(". ")}`];
  if (changesTestedBehaviour(proof)) {
    const advice =
      "If the task asks for that, say so, and it goes to review. If not, restore the tests and fix the code.";
    return [...(proof.output ? [proof.output.trimEnd()] : []), ...findings, advice];
  }
  if (proof.doubts.length === 0) return findings;
  const advice = proof.provenBy.length > 0 ? [] : ["If you can, add a test that fails without it."];
  return [`The change is unproven. ${findings.join(". ")}`, ...advice];
}

function remindOfSubject(subjects: string[], { commit: { subject: rule } }: Config): string[] {
  if (!rule || subjects.some((subject) => fitsSubjectRule(subject, rule))) return [];
  return [`The commit has no subject yet. It must ${describeSubjectRule(rule)}. Check yours with --subject "<text>".`];
}
