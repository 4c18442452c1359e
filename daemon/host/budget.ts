import { DAY_MS } from "../../common/duration.ts";
import { dollars } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { CallEnded } from "../../ledger/events/agent.ts";
import { meteredUsd, taskUsd } from "../../ledger/events/agent-run.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { HostCapacity } from "./capacity.ts";

type Money = Pick<HostCapacity, "budget" | "spend" | "openCalls">;

/** The smallest allowance that a build is given. */
export const LEAST_USD = 0.001;

/** What the running calls have cost so far: all of them, or one task's. */
export const runningUsd = ({ openCalls }: Pick<Money, "openCalls">, task?: string): number =>
  Object.values(openCalls).reduce((sum, call) => (!task || call.task === task ? sum + meteredUsd(call) : sum), 0);

/** What is left of the dollars for the 24 hours up to `now`. */
export const remainingUsd = (host: Money, now: number): number =>
  host.spend.reduce((rest, [until, usd]) => (until > now ? rest - usd : rest), host.budget.usd_per_day) -
  runningUsd(host);

/** What counts towards a task's cap, with its running calls. */
export const spentOnTask = (ledger: Ledger, task: string | undefined): number =>
  Object.values(ledger.factory.openCalls).reduce(
    (sum, call) => (call.task === task ? sum + taskUsd(call) : sum),
    (task && ledger.task(task)?.sinceRetry.meteredUsd) || 0,
  );

/** Why no metered call may start for a task that has cost this much. */
export const describeTaskCap = (spentUsd: number, { usd_per_task: cap }: Config["budget"]): string | undefined =>
  spentUsd > 0 && spentUsd >= cap ? `It has cost ${dollars(spentUsd)}, and budget.usd_per_task is ${cap}` : undefined;

/** When enough spending has left the 24-hour window for metered work to go on. */
export const budgetFreesAt = (host: Money, now: number): number =>
  host.spend.find(([time]) => time > now && remainingUsd(host, time) > 0)?.[0] ?? now + DAY_MS;

/** Records what a running call has used, and returns whether the caps leave room for its next request. */
export function noteUsage({ ledger, config }: { ledger: Ledger; config: Config }, call: CallEnded): boolean {
  ledger.tryAppend({ kind: "call.progressed", call });
  const { budget } = config;
  const isDayOver = remainingUsd({ ...ledger.factory, budget }, Date.now()) <= 0;
  return !isDayOver && spentOnTask(ledger, call.task) < budget.usd_per_task;
}
