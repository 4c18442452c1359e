import type { Task } from "../../backlog/task.ts";
import { listSome } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import { checkContract } from "../../gates/contract/check.ts";
import { classifyChange } from "../../gates/contract/classify-change.ts";
import type { ContractResult } from "../../gates/contract/contract.ts";
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import { proofWithoutRuns } from "../../gates/proof/prove.ts";
import type { Prover } from "../../gates/proof/prover.ts";
import { splitIntoSides } from "../../gates/proof/sides.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { SavedWork } from "../../lanes/workspace/workspace.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { isWorthTelling } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { isFullyApproved, type TaskRecord, workOf } from "../../ledger/records/task.ts";
import { provingChecksOf } from "../plan/candidates.ts";
import { researchRule } from "../research/contract-rule.ts";
import { failureEvent } from "../retry/failures.ts";
import { mayWaitForProtected } from "../retry/policy.ts";
import { scrutinyOf, skipReview } from "./scrutiny.ts";

const REASONS_RECORDED = 20;
const PATHS_RECORDED = 300;

export interface ContractNeeds {
  ledger: Ledger;
  clone: Clone;
  objects: Objects;
  config: Config;
  prover: Pick<Prover, "recall" | "canRunFileByFile">;
}

export function checkWork(
  { clone, config }: Pick<ContractNeeds, "clone" | "config">,
  task: Task,
  { work, leftOut }: SavedWork,
  { approvedEdits }: TaskRecord,
): Promise<ContractResult> {
  // The text goes in on standard input, since it is a secret.
  const isInBase = async (text: string) =>
    (await clone.git.run(["grep", "-qF", "-f", "-", work.base], { input: text, okExitCodes: [1] })).code === 0;
  const rules = { task, config, approvedEdits, isInBase, extraRule: researchRule };
  return checkContract({ objects: clone.objects, ...work, leftOut, ...rules });
}

/** What the ledger keeps of a change that keeps its contract, or breaks it only in protected paths. */
function summarizeContract(result: ContractResult, config: Config): NonNullable<TaskRecord["contract"]> {
  const { changedFiles, protectedEdits } = result;
  return {
    rules: rulesDigest(config),
    size: { ...result.size, files: changedFiles.length, substance: classifyChange(changedFiles) },
    paths: changedFiles.slice(0, PATHS_RECORDED),
    reviewReasons: result.reviewReasons.slice(0, REASONS_RECORDED).map(({ path, message }) => `${path} ${message}`),
    protectedEdits,
  };
}

/** Checks finished work against its contract, and queues it unless something has to run on it first. */
export async function runContractCheck(needs: ContractNeeds, task: Task, record: TaskRecord): Promise<void> {
  const { ledger, config } = needs;
  const work = workOf(record);
  const startedAt = Date.now();
  const declined = holdIfDeclined(task, record);
  if (declined) return ledger.append(declined);
  const result = await checkWork(needs, task, { work, leftOut: record.leftOut ?? [] }, record);
  if (!result.passed && !(result.protectedEdits && mayWaitForProtected(record))) {
    const { violations, evidence } = result;
    const more = violations.length > 1 ? ` (and ${violations.length - 1} more)` : "";
    const reason = `${evidence.split("\n", 1)[0]?.replace(/^- /, "")}${more}`;
    const topic = violations[0]?.rule ?? "contract";
    return ledger.append(await failureEvent(needs, task.id, work, { stage: "contract", topic, reason, evidence }));
  }
  const contract = summarizeContract(result, config);
  const sides = await splitIntoSides(needs.objects, work);
  const hasRuns = sides.tests.length > 0 || record.origin === "repair";
  const isSettled = isFullyApproved(record) && !contract.protectedEdits;
  const checks = provingChecksOf(task);
  const withoutRuns = hasRuns || (checks.length > 0 && work.commit !== work.base) ? undefined : proofWithoutRuns(sides);
  const proof = record.proof ?? needs.prover.recall({ work, checks }) ?? withoutRuns;
  const checked = { ...record, contract, proof };
  // Work that was red before, or that a gate is likely to rewrite, is gated alone first, so that it spoils no batch.
  const mayBeRewritten = config.gates.some(({ name }) => ledger.factory.gates[name]?.rewrites);
  const scrutiny = scrutinyOf(checked, task, config);
  const needsWholeGates = async () => record.origin === "repair" || !(await needs.prover.canRunFileByFile(work, sides));
  const isGatedAlone =
    scrutiny === "owner" ||
    scrutiny === "review" ||
    (!proof && hasRuns && (await needsWholeGates())) ||
    record.lastFailure?.stage === "gate" ||
    mayBeRewritten;
  const events: NewEvent[] = [
    { kind: "contract.passed", task: task.id, ...contract, isGatedAlone, durationMs: Date.now() - startedAt },
  ];
  const isQueued = isSettled || (proof && !isGatedAlone && scrutiny === "none");
  if ((isQueued || !isGatedAlone) && proof && !record.proof)
    events.push({ kind: "proof.finished", task: task.id, ...proof, durationMs: 0 });
  if (isQueued) events.push(skipReview(task.id, checked));
  ledger.appendAll(events);
}

/** A builder that explains why it has changed nothing would say the same again, so the owner reads it at once. */
function holdIfDeclined(task: Task, record: TaskRecord): NewEvent | undefined {
  const { summary, builderStatus, leftOut = [] } = record;
  const { base, commit } = workOf(record);
  if (task.verify && base === commit) return undefined;
  const isExplained = base === commit && summary && !leftOut.some(({ cause }) => cause === "too-large");
  if (builderStatus !== "nothing-to-do" && !isExplained) return undefined;
  const dropped = leftOut.filter(isWorthTelling).map(({ path }) => path);
  const reason =
    builderStatus === "nothing-to-do"
      ? "The builder says that there is nothing to do"
      : `The builder changed nothing${dropped.length > 0 ? ` that can land (left out: ${listSome(dropped)})` : ""}`;
  return { kind: "task.held", task: task.id, cause: "unfinished", reason, details: summary };
}
