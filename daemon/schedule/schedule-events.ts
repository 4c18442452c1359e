import type { Config } from "../../config/config.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import { cronFiring, type Window, windowAt } from "./cron.ts";

/** Turns `schedule` into events as its times come, also those that passed while the machine slept. */
export class Timetable {
  readonly #workshop: Pick<Workshop, "config" | "ledger">;
  #schedule?: Config["schedule"];
  #window: Window = { isOpen: true, changesAt: 0 };
  #reportAt = Number.POSITIVE_INFINITY;

  constructor(workshop: Pick<Workshop, "config" | "ledger">) {
    this.#workshop = workshop;
  }

  /** Returns when to be called again. */
  keep(now: number): number {
    const { config, ledger } = this.#workshop;
    const { schedule } = config;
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
