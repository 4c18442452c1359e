import { deploy } from "../deploy/run.ts";
import type { Factory } from "../factory.ts";
import type { Step } from "../plan/world.ts";
import { build } from "./build.ts";
import { runContractCheck } from "./contract.ts";
import { gateBase } from "./gate-base.ts";
import { runJob } from "./job.ts";
import { keepWork } from "./keep-work.ts";
import { prune } from "./prune.ts";
import { vet } from "./vet.ts";

/** Each step records its intent, acts, and records its result. What it throws is a fault of the machine. */
export async function perform(factory: Factory, step: Step, signal: AbortSignal): Promise<unknown> {
  switch (step.kind) {
    case "build":
      return build(factory, step, signal);
    case "keep-work":
      return keepWork(factory, step.id);
    case "job":
      return runJob(factory, step, signal);
    case "contract":
      return runContractCheck(factory, step.task);
    case "vet":
      return vet(factory, step.task, signal);
    case "register":
      return (await import("../research/register.ts")).register(factory, step.id, step.question);
    case "sync":
      return factory.trunk.sync();
    case "gate-base":
      return gateBase(factory, step.commit, signal);
    case "deploy":
      factory.deployRequests.clear();
      return factory.config.deploy && deploy(factory, factory.config.deploy, step.commit, signal);
    case "prune":
      return prune(factory);
  }
}
