import { billingAlert, outageWait } from "../../../../daemon/host/quota.ts";
import { redBaseWait } from "../../../../daemon/plan/readiness.ts";
import type { Facts } from "../../../../daemon/plan/world.ts";
import type { Event } from "../../../../ledger/events/event.ts";
import type { FactoryRecord } from "../../../../ledger/records/factory.ts";
import type { Alert } from "../../../status/alerts.ts";
import { AFTER_FAILED_DEPLOY } from "../../../status/alerts.ts";
import { describeEvent } from "../../../status/describe-event.ts";

/** Picks out the events that mean that the factory cannot go on, once for each cause. */
export class AlertTracker {
  /** The causes that the owner has been notified of, and that have not ended since. */
  readonly #notified = new Set<string>();

  constructor({ redBase }: FactoryRecord) {
    if (redBase) this.#notified.add(redBase.repair);
  }

  alertFor(event: Event, facts: () => Facts): Alert | undefined {
    switch (event.kind) {
      case "trouble.began":
        return { reason: event.reason, next: event.next };
      case "base.red": {
        // One repair task stands for the whole episode, however often the branch moves while red.
        const { redBase } = facts().records.factory;
        return redBase && this.#isNew(redBase.repair) ? redBaseWait(facts()) : undefined;
      }
      case "deploy.finished":
        if (event.outcome !== "failed") return undefined;
        return { reason: describeEvent(event) ?? "", next: AFTER_FAILED_DEPLOY };
      case "agent.blamed": {
        const outage = facts().records.factory.outages[event.agent];
        return outage && this.#isNew(`config of ${event.agent}`) ? outageWait(event.agent, outage) : undefined;
      }
      case "build.finished":
      case "review.called": {
        const { agent, outcome, pool } = event;
        const outage = facts().records.factory.outages[agent];
        // Agents on one pool share a login.
        const login = `login of ${pool}`;
        const config = `config of ${agent}`;
        const bill = `bill of ${pool}`;
        if (outcome.kind === "finished") for (const cause of [login, config, bill]) this.#notified.delete(cause);
        if (outcome.kind === "out-of-quota" && outcome.isBilling)
          return this.#isNew(bill) ? billingAlert(pool, facts().records.factory.pools[pool]) : undefined;
        const cause = outage?.kind === "needs-login" ? login : outage?.kind === "misconfigured" ? config : undefined;
        if (!cause || !outage || !this.#isNew(cause)) return undefined;
        return outageWait(agent, outage);
      }
      default:
        return undefined;
    }
  }

  #isNew(cause: string): boolean {
    return !this.#notified.has(cause) && Boolean(this.#notified.add(cause));
  }
}
