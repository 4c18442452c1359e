import type { Agent } from "../../config/config.ts";
import type { BuildStep, World } from "../plan/world.ts";
import { isMetered, spentToday } from "./quota.ts";

const LEAST_USD = 0.001;

/** A run's cost is known only when it ends, so the builds under way hold their allowances until then. */
const heldUsd = ({ running }: World): number =>
  running.reduce((sum, step) => sum + ((step.kind === "build" && step.allowanceUsd) || 0), 0);

const spareUsd = (world: World): number =>
  world.config.budget.usd_per_day - spentToday(world.records.factory, world.now) - heldUsd(world);

/** Whether the agent has to wait for another build to give back what it did not spend. */
export const lacksFunds = (agent: Agent, world: World): boolean =>
  isMetered(agent, world.records.factory) && heldUsd(world) > 0 && spareUsd(world) < LEAST_USD;

/** Shares the day's spare dollars among the metered builds, with a part kept back if a lane stays free. */
export function withAllowances(builds: BuildStep[], freeLanes: number, world: World): BuildStep[] {
  const { config, records } = world;
  const metered = builds.filter(({ agent }) => isMetered(agent, records.factory));
  const share = spareUsd(world) / (metered.length + Number(freeLanes > builds.length));
  return builds.map((build) => {
    const left = config.budget.usd_per_task - (records.task(build.task.id)?.meteredUsd ?? 0);
    return metered.includes(build) ? { ...build, allowanceUsd: Math.max(LEAST_USD, Math.min(left, share)) } : build;
  });
}
