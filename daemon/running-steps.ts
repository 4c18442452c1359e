import { log } from "../common/log.ts";
import { type Step, taskIdOf } from "./plan/step.ts";

type Filter = (step: Step) => boolean;

/** The steps that are running, and how to stop them or wait for them. */
export class RunningSteps {
  readonly #runs = new Map<Step, { controller: AbortController; ended: Promise<unknown> }>();

  get all(): Step[] {
    return [...this.#runs.keys()];
  }

  /** Settles as `perform` does, once the step is no longer listed. */
  start(step: Step, perform: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> {
    const controller = new AbortController();
    const startedAt = Date.now();
    const fields = { step: step.kind, task: taskIdOf(step) };
    log.debug(fields, "step started");
    const ended = perform(controller.signal).finally(() => {
      this.#runs.delete(step);
      log.debug({ ...fields, durationMs: Date.now() - startedAt, stopped: controller.signal.aborted }, "step ended");
    });
    this.#runs.set(step, { controller, ended });
    return ended;
  }

  stop(filter: Filter): void {
    for (const [step, { controller }] of this.#runs) if (filter(step)) controller.abort();
  }

  /** Resolves at a moment when no such step is running. The planner cannot start one before the caller's next wait. */
  async untilNone(filter: Filter): Promise<void> {
    for (let step = this.all.find(filter); step; step = this.all.find(filter))
      await this.#runs.get(step)?.ended.catch(() => {});
  }
}
