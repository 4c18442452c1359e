import type { Task } from "../../backlog/task.ts";
import { checkContract } from "../../gates/contract/check.ts";
import { rulesDigest } from "../../gates/contract/rules-digest.ts";
import { substanceOf } from "../../gates/contract/substance.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { Factory } from "../factory.ts";
import { researchRule } from "../research/contract-rule.ts";
import { fail } from "../retry/failures.ts";

export const NO_REVIEW_NEEDED = "The change touches no zone and holds no exemption";

/** Judges finished work against its contract, and queues what needs nothing more. */
export async function runContractCheck(factory: Factory, task: Task): Promise<void> {
  const { ledger, clone, config } = factory;
  const { work, lastFailure, review } = ledger.task(task.id) ?? {};
  if (!work) throw new Error("Its work is missing from the ledger");
  const startedAt = Date.now();
  const { passed, violations, evidence, changedFiles, ...verdict } = await checkContract({
    objects: clone.objects,
    extraRule: researchRule,
    ...work,
    task,
    config,
  });
  if (!passed) {
    const [first] = violations;
    const more = violations.length > 1 ? ` (and ${violations.length - 1} more)` : "";
    const reason = `${evidence.split("\n", 1)[0]?.replace(/^- /, "")}${more}`;
    ledger.append(
      await fail(factory, task.id, work, { stage: "contract", topic: first?.rule ?? "contract", reason, evidence }),
    );
    return;
  }
  const size = { ...verdict.size, files: changedFiles.length, substance: substanceOf(changedFiles) };
  const reviewReasons = verdict.reviewReasons.map(({ path, message }) => `${path} ${message}`).slice(0, 20);
  const events: NewEvent[] = [
    {
      kind: "contract.passed",
      task: task.id,
      size,
      reviewReasons,
      rules: rulesDigest(config),
      durationMs: Date.now() - startedAt,
    },
  ];
  // Work that was red before is gated alone first, so that it cannot spoil a batch again.
  const needsVetting = reviewReasons.length > 0 || lastFailure?.stage === "gate" || review?.open.length;
  const reason = review?.approvedBy ? `This very change was approved by ${review.approvedBy}` : NO_REVIEW_NEEDED;
  if (review?.approvedBy || !needsVetting) events.push({ kind: "review.skipped", task: task.id, reason });
  ledger.appendAll(events);
}
