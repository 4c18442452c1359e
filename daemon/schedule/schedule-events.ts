import type { Config } from "../../config/config.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { cronFiring, type Window, windowAt } from "./cron.ts";

/** Records the times of `schedule` as events when they come, also those that passed while the machine slept. */
export class ScheduleEvents {
  readonly #ledger: Ledger;
  #schedule?: Config["schedule"];
  #window: Window = { isOpen: true, changesAt: 0 };
  #reportAt = Number.POSITIVE_INFINITY;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Returns when to be called again. */
  update(schedule: Config["schedule"], now: number): number {
    const ledger = this.#ledger;
    const isNew = schedule !== this.#schedule;
    this.#schedule = schedule;
    if (isNew || now >= this.#window.changesAt) this.#window = windowAt(schedule, now);
    const until = this.#window.isOpen ? undefined : this.#window.changesAt;
    if (until !== ledger.factory.closedUntil)
      ledger.append(until ? { kind: "window.closed", until } : { kind: "window.opened" });
    const isReportDue = now >= this.#reportAt;
    if (isReportDue) ledger.append({ kind: "report.due" });
    if (isNew || isReportDue)
      this.#reportAt = schedule.report ? cronFiring(schedule.report, now, 1) : Number.POSITIVE_INFINITY;
    return Math.min(this.#window.changesAt, this.#reportAt);
  }
}
