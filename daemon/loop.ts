import { messageOf } from "../common/errors.ts";
import { log } from "../common/log.ts";
import { isCorruption } from "../ledger/database.ts";
import { endIncident } from "../ledger/incidents.ts";
import { resourceShortage } from "./host/load.ts";
import { WakeLock } from "./host/wake-lock.ts";
import { lessonFrom, writeLesson } from "./lessons/learn.ts";
import { plan } from "./plan/planner.ts";
import { holdsLane, type Step, taskIdOf } from "./plan/step.ts";
import type { Mode, Plan, World } from "./plan/world.ts";
import type { Repository } from "./repository.ts";
import { reportInfrastructureError, reportShortage } from "./retry/infrastructure-errors.ts";
import { RunningSteps } from "./running-steps.ts";
import { ScheduleEvents } from "./schedule/schedule-events.ts";
import { perform } from "./steps/perform.ts";

export interface LoopOptions {
  mode: "night" | "command";
  /** End once nothing can go on within a minute. */
  untilIdle?: boolean;
  /** Take on nothing new after this time, and end. */
  until?: number;
}

const NEVER = Number.POSITIVE_INFINITY;
const WORTH_WAITING_MS = 60_000;
/** Timers stand still while the machine sleeps, so the clock is read at least this often. */
const SLEEP_MAX_MS = 60_000;
/** The pause after an error outside any task, such as a ledger that cannot be written on a full disk. */
const COOL_DOWN_MS = 2000;

/** Plans, and performs the plan. It ticks when an event is recorded, a task file is saved, a step ends or a time is due. */
export class Loop {
  readonly steps = new RunningSteps();
  readonly #repository: Repository;
  readonly #halted: AbortController;
  readonly #untilIdle: boolean;
  readonly #schedule: ScheduleEvents;
  readonly #wakeLock: WakeLock;
  readonly #pending = new Set<Promise<unknown>>();
  #mode: Mode;
  #until: number;
  #stopReason = "it had nothing more to do";
  #fatalError?: unknown;
  #timer?: NodeJS.Timeout;
  #isTickQueued = false;
  #coolsUntil = 0;

  constructor(repository: Repository, options: LoopOptions, halted: AbortController) {
    this.#repository = repository;
    this.#halted = halted;
    this.#mode = options.mode;
    this.#untilIdle = options.untilIdle ?? false;
    this.#until = options.until ?? NEVER;
    this.#schedule = new ScheduleEvents(repository.ledger);
    this.#wakeLock = new WakeLock(repository.paths);
  }

  /** Resolves once everything has stopped, with the reason. */
  async run(): Promise<string> {
    const repository = this.#repository;
    const { ledger, backlog } = repository;
    const stopListening = ledger.listen((event) => {
      const lesson = lessonFrom(ledger, event);
      // After the event's other listeners, so that they get events in order.
      if (lesson) this.track(Promise.resolve().then(() => writeLesson(repository, lesson)));
      this.wake();
    });
    const watching = backlog.watch(() => this.track(backlog.refresh()));
    // A file may have been saved before the watch began.
    this.track(watching.then(() => backlog.refresh()));
    this.wake();
    const { signal } = this.#halted;
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));

    await watching.then((stopWatching) => stopWatching()).catch(() => {});
    await this.#wakeLock.release();
    while (this.#pending.size > 0) await Promise.all(this.#pending);
    await Promise.all([repository.gatekeeper.settled(), repository.prover.settled()]);
    clearTimeout(this.#timer);
    // A push may have ended after the last tick.
    await backlog.completeLanded().catch((error) => log.warn({ err: error }, "landed tasks could not be ticked"));
    stopListening();
    if (this.#fatalError) throw this.#fatalError;
    return signal.reason;
  }

  /** Plans again soon. Calls that arrive together make one tick. */
  wake(): void {
    if (this.#isTickQueued) return;
    this.#isTickQueued = true;
    setImmediate(() => {
      this.#isTickQueued = false;
      if (this.#halted.signal.aborted || Date.now() < this.#coolsUntil) return;
      try {
        this.#tick();
      } catch (error) {
        this.#recover(error);
      }
    });
  }

  /** Keeps the loop from ending while `work` is in progress, and wakes it afterwards. */
  track(work: Promise<unknown>): void {
    const tracked: Promise<unknown> = work
      .catch((error) => this.#recover(error))
      .finally(() => {
        this.#pending.delete(tracked);
        this.wake();
      });
    this.#pending.add(tracked);
  }

  /** Takes on nothing new, lands what is built, deploys, and ends. */
  drain(reason: string): void {
    log.info({ reason }, "draining");
    this.#stopReason = reason;
    if (this.#mode === "night") this.#mode = "draining";
    this.#until = 0;
    this.wake();
  }

  /** Stops every step and saves its work. A deploy may finish, unless this is the second call. */
  halt(reason: string): void {
    const isSecondCall = this.#halted.signal.aborted;
    this.#halted.abort(reason);
    this.steps.stop((step) => isSecondCall || step.kind !== "deploy");
  }

  #tick(): void {
    const { ledger, backlog, config, queue } = this.#repository;
    const now = Date.now();
    if (this.#mode === "night" && now >= this.#until) this.drain("its time was up");
    const scheduledAt =
      this.#mode === "night" ? Math.min(this.#schedule.update(config.schedule, now), this.#until) : NEVER;
    // A plan made on a stale snapshot could build a line that has just been removed on the branch.
    if (backlog.isStale) {
      this.track(backlog.refresh());
      return;
    }

    const world = this.#world();
    const planned = plan(world);
    ledger.appendAll(planned.events);
    for (const step of this.#withoutUnaffordable(planned.start)) this.#start(step);
    this.steps.stop((step) => planned.stop.includes(step));
    this.#recordIdleLanes(planned, world.host.lanes);
    this.#sleepUntil(Math.min(planned.wakeAt, scheduledAt));

    const isQuiet = this.#pending.size === 0;
    const hasWork =
      this.steps.all.some(({ kind }) => kind !== "sync" && kind !== "prune") || queue.stack.entries.length > 0;
    if (this.#mode !== "command" && (hasWork || Number.isFinite(planned.resumesAt))) this.#wakeLock.hold();
    else if (isQuiet) void this.#wakeLock.release();
    if (!isQuiet || this.#isTickQueued) return;
    if (now >= this.#until) this.halt(this.#stopReason);
    else if (this.#untilIdle && planned.resumesAt > now + WORTH_WAITING_MS) {
      const { cause } = planned.idle;
      this.drain(cause === "no work" ? this.#stopReason : `what is left has to wait (${cause})`);
    }
  }

  #world(): World {
    const { trunk, queue, load, backlog, shadowReviews, deployRequests } = this.#repository;
    const { head, syncedAt, ahead } = trunk;
    return {
      ...this.#repository.facts(),
      ...{ head, syncedAt, ahead, load, shadowReviews },
      mode: this.#mode,
      endsWhenIdle: this.#untilIdle,
      running: this.steps.all,
      stack: queue.stack,
      batchSize: queue.batchSize.value,
      hasTasksToComplete: backlog.hasTasksToComplete,
      isDeployRequested: deployRequests.size > 0,
    };
  }

  /** New builds and jobs wait while memory or disk is short. */
  #withoutUnaffordable(steps: Step[]): Step[] {
    const { ledger, paths } = this.#repository;
    const isNewWork = (step: Step) => holdsLane(step) || step.kind === "job";
    const known = ledger.factory.incidents.resources;
    if (known ? known.retryAt > Date.now() : !steps.some(isNewWork)) return steps;
    const shortage = resourceShortage(paths.state);
    if (shortage) reportShortage(ledger, shortage);
    else endIncident(ledger, "resources");
    return shortage ? steps.filter((step) => !isNewWork(step)) : steps;
  }

  #start(step: Step): void {
    const task = taskIdOf(step);
    const performStep = (signal: AbortSignal) =>
      perform(this.#repository, step, signal).catch((error) => {
        if (signal.aborted && !isCorruption(error)) return;
        if (!task || isCorruption(error)) throw error;
        log.warn({ err: error, step: step.kind, task }, "step failed");
        reportInfrastructureError(this.#repository, task, messageOf(error));
      });
    this.track(this.steps.start(step, performStep));
  }

  #recordIdleLanes({ idle }: Plan, lanes: number): void {
    const { ledger } = this.#repository;
    const pools = [...new Set(idle.pools)];
    const recorded = ledger.factory.idle;
    const isRecorded = recorded?.cause === idle.cause && String(recorded.pools) === String(pools);
    const building = this.steps.all.filter(holdsLane).length;
    if (this.#mode === "night" && building < lanes && !isRecorded)
      ledger.append({ kind: "lanes.idle", cause: idle.cause, pools });
  }

  #sleepUntil(time: number): void {
    clearTimeout(this.#timer);
    // A little longer, since a timer may fire just before the clock shows its time.
    const delayMs = Math.min(time - Date.now(), SLEEP_MAX_MS) + 2;
    this.#timer = setTimeout(() => this.track(this.#repository.backlog.refresh()), delayMs);
  }

  /** An error outside any task is retried after a pause. The ledger still says what is to be done. */
  #recover(error: unknown): void {
    if (this.#halted.signal.aborted) return;
    log.error({ err: error }, "error outside any task");
    if (isCorruption(error)) {
      this.#fatalError = error;
      this.halt("the ledger is corrupt");
      return;
    }
    const { ledger } = this.#repository;
    this.#coolsUntil = Date.now() + COOL_DOWN_MS;
    ledger.tryAppend({
      kind: ledger.factory.incidents.machine ? "trouble.persists" : "trouble.began",
      cause: "machine",
      reason: messageOf(error),
      next: "Nightmill keeps trying; the daemon's log has more.",
    });
    this.#sleepUntil(this.#coolsUntil);
    const retryAt = ledger.factory.incidents.machine?.retryAt ?? 0;
    const isMeantToEnd = this.#untilIdle || this.#mode !== "night";
    if (!isMeantToEnd || retryAt < Date.now() + WORTH_WAITING_MS) return;
    this.#fatalError = error;
    this.halt("an error kept it from going on");
  }
}
