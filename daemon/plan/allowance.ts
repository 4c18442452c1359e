import { isMetered, spentToday } from "./agent-choice.ts";
import type { BuildStep, World } from "./world.ts";

/** A CLI takes no smaller limit. */
const LEAST_USD = 0.001;

/**
 * Gives each metered build what it may cost. A run's cost is known only when it ends, so the builds under way hold
 * their allowances, and the free lanes share the rest of the day's. A build for which nothing is left is left out.
 */
export function withAllowances(builds: BuildStep[], freeLanes: number, world: World): BuildStep[] {
  const { config, records, running, now } = world;
  const held = running.reduce((sum, step) => sum + ((step.kind === "build" && step.allowanceUsd) || 0), 0);
  const share = (config.budget.usd_per_day - spentToday(records.factory, now) - held) / freeLanes;
  return builds.flatMap((build) => {
    if (!isMetered(build.agent, records.factory)) return build;
    if (share < LEAST_USD && held > 0) return [];
    const left = config.budget.usd_per_task - (records.task(build.task.id)?.meteredUsd ?? 0);
    return { ...build, allowanceUsd: Math.max(LEAST_USD, Math.min(left, share)) };
  });
}
