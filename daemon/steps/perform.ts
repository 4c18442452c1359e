import { newRecord } from "../../ledger/records/task.ts";
import { deploy } from "../deploy/run.ts";
import type { Step } from "../plan/step.ts";
import type { Repository } from "../repository.ts";
import { build } from "./build.ts";
import { runContractCheck } from "./contract.ts";
import { audit, gateBase } from "./gate-base.ts";
import { runJob } from "./job.ts";
import { gateStack, land, reject, restack } from "./merge-queue.ts";
import { precheck } from "./precheck.ts";
import { prune } from "./prune.ts";
import { repeatReview, review } from "./review.ts";
import { saveWork } from "./save-work.ts";

/** Each step records its intent, acts, and records its result. Whatever it throws is an infrastructure error. */
export async function perform(repository: Repository, step: Step, signal: AbortSignal): Promise<unknown> {
  const recordOf = ({ id }: { id: string }) => repository.ledger.task(id) ?? newRecord(id);
  switch (step.kind) {
    case "build":
      return build(repository, step, signal);
    case "split":
      return (await import("../split/run.ts")).split(repository, step, recordOf(step.task), signal);
    case "write-steps":
      return (await import("../split/run.ts")).writeSteps(repository, step.task, recordOf(step.task));
    case "job":
      return runJob(repository, step, signal);
    case "save-work":
      return saveWork(repository, step.id);
    case "contract":
      return runContractCheck(repository, step.task, recordOf(step.task));
    case "precheck":
      if (!step.skipsGates) repository.load.reset();
      return precheck(repository, step, recordOf(step.task), signal);
    case "review":
      return review(repository, step.task, recordOf(step.task), signal);
    case "shadow-review":
      return repeatReview(repository, step.review, signal);
    case "restack":
      return restack(repository, step, signal);
    case "gate-stack":
      if (!step.entry.isFreeToGate) repository.load.reset();
      return gateStack(repository, step, signal);
    case "measure-load":
      return repository.load.measure(step.durationMs, signal);
    case "land":
      return land(repository, step, signal);
    case "reject":
      return reject(repository, step, signal);
    case "complete":
      return repository.backlog.completeLanded();
    case "register":
      return (await import("../research/register.ts")).register(repository, step);
    case "sync":
      return repository.trunk.sync();
    case "gate-base":
      return gateBase(repository, step.commit, signal);
    case "audit":
      return audit(repository, step.commit, signal);
    case "deploy":
      repository.deployRequests.clear();
      return deploy(repository, step.commit, signal);
    case "prune":
      return prune(repository);
  }
}
