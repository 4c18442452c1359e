import type { NewEvent } from "../../ledger/events/event.ts";
import { type Step, type StepOf, taskIdOf } from "./step.ts";
import type { Plan, World } from "./world.ts";

const NEVER = Number.POSITIVE_INFINITY;

/** A plan that is being built up. It counts the steps that it starts along with those that are running. */
export class Draft {
  readonly plan: Plan = {
    events: [],
    start: [],
    stop: [],
    idle: { cause: "no work" },
    resumesAt: NEVER,
    wakeAt: NEVER,
  };
  readonly #steps: Step[];
  readonly #busyTasks: Set<string | undefined>;
  readonly #now: number;

  constructor({ running, now }: Pick<World, "running" | "now">) {
    this.#steps = [...running];
    this.#busyTasks = new Set(running.map(taskIdOf));
    this.#now = now;
  }

  /** Running or planned. */
  get steps(): readonly Step[] {
    return this.#steps;
  }

  stepsOf<Kind extends Step["kind"]>(kind: Kind): StepOf<Kind>[] {
    return this.#steps.filter((step): step is StepOf<Kind> => step.kind === kind);
  }

  has(kind: Step["kind"]): boolean {
    return this.#steps.some((step) => step.kind === kind);
  }

  /** Whether the task has a step, or an event in this plan. */
  isBusy(task: string): boolean {
    return this.#busyTasks.has(task);
  }

  start(step: Step): void {
    this.plan.start.push(step);
    this.#steps.push(step);
    this.#busyTasks.add(taskIdOf(step));
  }

  stop(isObsolete: (step: Step) => boolean): void {
    this.plan.stop.push(...this.#steps.filter(isObsolete));
  }

  record(event: NewEvent): void {
    this.plan.events.push(event);
    if ("task" in event) this.#busyTasks.add(event.task);
  }

  /** Notes that work is waiting for this time, if it is known and still to come. */
  waitUntil(time: number | undefined): void {
    if (time === undefined || this.isDue(time)) return;
    this.plan.resumesAt = Math.min(this.plan.resumesAt, time);
  }

  /** Whether a time has come. If not, the loop wakes for it. */
  isDue(time: number): boolean {
    if (time > this.#now) this.plan.wakeAt = Math.min(this.plan.wakeAt, time);
    return time <= this.#now;
  }
}
