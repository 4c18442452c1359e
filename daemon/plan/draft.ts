import type { NewEvent } from "../../ledger/events/event.ts";
import { type Plan, type Step, taskIdOf, type Wait, type World } from "./world.ts";

const NEVER = Number.POSITIVE_INFINITY;

/** A plan in the making, which knows what is under way already. */
export class Draft {
  readonly plan: Plan = {
    events: [],
    steps: [],
    moot: [],
    idle: { cause: "no work" },
    resumesAt: NEVER,
    wakeAt: NEVER,
  };
  readonly #steps: Step[];
  readonly #busy: Set<string | undefined>;
  readonly #now: number;

  constructor({ running, now }: World) {
    this.#steps = [...running];
    this.#busy = new Set(running.map(taskIdOf));
    this.#now = now;
  }

  /** Running or planned. */
  get steps(): readonly Step[] {
    return this.#steps;
  }

  has(kind: Step["kind"]): boolean {
    return this.#steps.some((step) => step.kind === kind);
  }

  isBusy(task: string): boolean {
    return this.#busy.has(task);
  }

  start(step: Step): void {
    this.plan.steps.push(step);
    this.#steps.push(step);
    this.#busy.add(taskIdOf(step));
  }

  stop(isMoot: (step: Step) => boolean): void {
    this.plan.moot.push(...this.#steps.filter(isMoot));
  }

  record(event: NewEvent): void {
    this.plan.events.push(event);
    if ("task" in event) this.#busy.add(event.task);
  }

  /** Work waits for this. */
  wait({ until }: Pick<Wait, "until">): void {
    if (until === undefined || until <= this.#now) return;
    this.plan.resumesAt = Math.min(this.plan.resumesAt, until);
    this.#wakeAt(until);
  }

  /** Whether a time has come; if not, the loop wakes for it. */
  isDue(time: number): boolean {
    if (time > this.#now) this.#wakeAt(time);
    return time <= this.#now;
  }

  #wakeAt(time: number): void {
    this.plan.wakeAt = Math.min(this.plan.wakeAt, time);
  }
}
