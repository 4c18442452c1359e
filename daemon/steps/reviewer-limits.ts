import type { Config } from "../../config/config.ts";
import type { ReviewContext } from "../../gates/review/request.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { describeTaskCap, noteUsage, remainingUsd, spentOnTask } from "../host/budget.ts";
import { agentWait } from "../host/quota.ts";
import type { Facts } from "../plan/world.ts";
import { needsOwner } from "../retry/policy.ts";

/** What the quota, the outages and the dollar caps allow one task's reviewers. */
export function reviewerLimits(
  needs: { ledger: Ledger; config: Config; facts(): Facts },
  task: string,
): Pick<ReviewContext, "waitFor" | "noteUsage" | "usdLeftFor"> {
  const { ledger, config } = needs;
  return {
    noteUsage: (soFar) => noteUsage(needs, { ...soFar, task }),
    waitFor(agent) {
      const { host, now } = needs.facts();
      const overCap = host.isCapped(agent) && describeTaskCap(spentOnTask(ledger, task), config.budget);
      if (overCap) return { reason: overCap, until: Number.POSITIVE_INFINITY, needsOwner: true, isForMoney: true };
      const wait = agentWait(agent, host, now);
      const outage = wait?.cause === "agent out" ? host.outages[agent.name] : undefined;
      const isForMoney = wait?.cause === "budget";
      return wait && { ...wait, isForMoney, needsOwner: outage !== undefined && needsOwner(outage) };
    },
    usdLeftFor(agent) {
      const { host, now } = needs.facts();
      if (!host.isCapped(agent)) return undefined;
      return Math.min(remainingUsd(host, now), config.budget.usd_per_task - spentOnTask(ledger, task));
    },
  };
}
