import type { Task } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import { checkContract } from "../../gates/contract/check.ts";
import { classifyChange } from "../../gates/contract/classify-change.ts";
import type { ContractResult } from "../../gates/contract/contract.ts";
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import type { SavedWork } from "../../lanes/workspace/workspace.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { type TaskRecord, workOf } from "../../ledger/records/task.ts";
import { researchRule } from "../research/contract-rule.ts";
import { failureEvent } from "../retry/failures.ts";

export const NO_REVIEW_NEEDED = "No review needed";

const REASONS_RECORDED = 20;

export interface ContractNeeds {
  ledger: Ledger;
  clone: Clone;
  objects: Objects;
  config: Config;
}

export function checkWork(
  { clone, config }: Pick<ContractNeeds, "clone" | "config">,
  task: Task,
  { work, leftOut }: SavedWork,
): Promise<ContractResult> {
  // The text goes in on standard input, since it is a secret.
  const isInBase = async (text: string) =>
    (await clone.git.run(["grep", "-qF", "-f", "-", work.base], { input: text, okExitCodes: [1] })).code === 0;
  return checkContract({ objects: clone.objects, ...work, task, config, leftOut, isInBase, extraRule: researchRule });
}

/** Checks finished work against its contract, and queues it unless it needs a pre-merge check first. */
export async function runContractCheck(needs: ContractNeeds, task: Task, record: TaskRecord): Promise<void> {
  const { ledger, config } = needs;
  const { lastFailure, review } = record;
  const work = workOf(record);
  const startedAt = Date.now();
  const { passed, violations, evidence, changedFiles, ...result } = await checkWork(needs, task, {
    work,
    leftOut: record.leftOut ?? [],
  });
  if (!passed) {
    const more = violations.length > 1 ? ` (and ${violations.length - 1} more)` : "";
    const reason = `${evidence.split("\n", 1)[0]?.replace(/^- /, "")}${more}`;
    const topic = violations[0]?.rule ?? "contract";
    return ledger.append(await failureEvent(needs, task.id, work, { stage: "contract", topic, reason, evidence }));
  }
  const size = { ...result.size, files: changedFiles.length, substance: classifyChange(changedFiles) };
  const reviewReasons = result.reviewReasons
    .slice(0, REASONS_RECORDED)
    .map(({ path, message }) => `${path} ${message}`);
  const durationMs = Date.now() - startedAt;
  const events: NewEvent[] = [
    { kind: "contract.passed", task: task.id, size, reviewReasons, rules: rulesDigest(config), durationMs },
  ];
  // Work that was red before, or that a gate is likely to rewrite, is gated alone first, so that it spoils no batch.
  const mayBeRewritten = config.gates.some(({ name }) => ledger.factory.gates[name]?.rewrites);
  const needsPrecheck =
    reviewReasons.length > 0 || lastFailure?.stage === "gate" || mayBeRewritten || review?.open.length;
  const reason = review?.approvedBy ? `This very change was approved by ${review.approvedBy}` : NO_REVIEW_NEEDED;
  if (review?.approvedBy || !needsPrecheck) events.push({ kind: "review.skipped", task: task.id, reason });
  ledger.appendAll(events);
}
