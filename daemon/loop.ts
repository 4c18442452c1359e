import type { Logger } from "pino";
import { watchFiles } from "../backlog/watch.ts";
import { messageOf } from "../common/errors.ts";
import { shortage } from "../lanes/resources.ts";
import { isCorruption } from "../ledger/database.ts";
import { endIncident } from "../ledger/incidents.ts";
import type { Factory } from "./factory.ts";
import { WakeLock } from "./host/wake-lock.ts";
import { plan } from "./plan/planner.ts";
import { type Plan, type Step, taskIdOf } from "./plan/world.ts";
import { reportFault, reportShortage } from "./retry/infrastructure-errors.ts";
import { Timetable } from "./schedule/schedule-events.ts";
import { perform } from "./steps/perform.ts";
import { learnFrom } from "./tasks/lessons.ts";

export interface LoopOptions {
  /** End once nothing can go on within a minute. */
  untilIdle?: boolean;
  /** Take on nothing new after this time, and end. */
  until?: number;
}

const WORTH_WAITING_MS = 60_000;
/** Timers stand still while the machine sleeps, so the clock is read at least this often. */
const NAP_MS = 60_000;
/** When even the ledger cannot be written, as on a full disk. */
const COOL_DOWN_MS = 2000;

/** Performs the planner's steps. It wakes when something is recorded, a file is saved, a step ends or a time is due. */
export class Loop {
  /** Settles once everything has stopped, with the reason. */
  readonly ended: Promise<string>;
  readonly #factory: Factory;
  readonly #options: LoopOptions;
  readonly #log: Logger;
  readonly #timetable: Timetable;
  readonly #wakeLock: WakeLock;
  readonly #underWay = new Set<Promise<unknown>>();
  #end: (reason: string) => void = () => {};
  #reason = "it had nothing more to do";
  #fatal?: unknown;
  #timer?: NodeJS.Timeout;
  #isTurnQueued = false;
  #coolsUntil = 0;

  constructor(factory: Factory, options: LoopOptions, log: Logger) {
    this.#factory = factory;
    this.#options = options;
    this.#log = log;
    this.#timetable = new Timetable(factory);
    this.#wakeLock = new WakeLock(factory.paths, (reason) => log.warn({ reason }, "the machine cannot be kept awake"));
    factory.onRest = (error) => (error ? this.#stumble(error) : this.#turnSoon());
    const stopListening = factory.ledger.listen((event) => {
      // After the event's other listeners, so that they hear of things in order.
      queueMicrotask(() => this.#guard(() => learnFrom(factory, event)));
      this.wake();
    });
    const stopWatching = watchFiles(factory.queueFiles.files, () => this.attend(factory.queueFiles.refresh()));
    this.ended = new Promise<string>((resolve) => {
      this.#end = resolve;
    }).then(async (reason) => {
      stopWatching();
      await this.#windDown();
      stopListening();
      if (this.#fatal) throw this.#fatal;
      return reason;
    });
    this.wake();
  }

  /** Something has changed. */
  wake(): void {
    if (this.#factory.halt.signal.aborted || Date.now() < this.#coolsUntil) return;
    this.#factory.queue.kick();
    this.#turnSoon();
  }

  /** Keeps the loop from ending while `work` is under way, and wakes it afterwards. */
  attend(work: Promise<unknown>): void {
    const attended: Promise<unknown> = work
      .catch((error) => this.#stumble(error))
      .finally(() => {
        this.#underWay.delete(attended);
        this.wake();
      });
    this.#underWay.add(attended);
  }

  /** Takes on nothing new, lands what is built, deploys, and ends. */
  drain(reason: string): void {
    this.#reason = reason;
    if (this.#factory.mode === "night") this.#factory.mode = "draining";
    this.#options.until = 0;
    this.wake();
  }

  /** Stops every step and keeps its work. A deploy may finish, unless this is the second call. */
  halt(reason: string): void {
    const { halt, running } = this.#factory;
    const isInsistent = halt.signal.aborted;
    halt.abort();
    for (const [step, { controller }] of running) if (isInsistent || step.kind !== "deploy") controller.abort();
    this.#end(reason);
  }

  #turnSoon(): void {
    if (this.#isTurnQueued) return;
    this.#isTurnQueued = true;
    setImmediate(() => {
      this.#isTurnQueued = false;
      if (!this.#factory.halt.signal.aborted && Date.now() >= this.#coolsUntil) this.#guard(() => this.#turn());
    });
  }

  #turn(): void {
    const factory = this.#factory;
    const { ledger, queueFiles } = factory;
    const now = Date.now();
    const { until = Number.POSITIVE_INFINITY } = this.#options;
    if (factory.mode === "night" && now >= until) this.drain("its time was up");
    const scheduledAt =
      factory.mode === "night" ? Math.min(this.#timetable.keep(now), until) : Number.POSITIVE_INFINITY;
    // Planning on an old reading could build a line that has just been removed on the branch.
    if (queueFiles.isBehind) {
      this.attend(queueFiles.refresh());
      return;
    }
    queueFiles.tick();

    const planned = plan(factory.world());
    ledger.appendAll(planned.events);
    for (const step of planned.moot) factory.running.get(step)?.controller.abort();
    for (const step of this.#affordable(planned.steps)) this.#start(step);
    this.#noteIdleLanes(planned);
    this.#sleepUntil(Math.min(planned.wakeAt, scheduledAt));

    const isQuiet = this.#underWay.size === 0 && !factory.queue.isBusy && factory.turns.shadows.pending === 0;
    const hasWork =
      [...factory.running.keys()].some(({ kind }) => kind !== "sync" && kind !== "prune") ||
      factory.queue.chain.links.length > 0;
    if (factory.mode !== "errands" && (hasWork || Number.isFinite(planned.resumesAt))) this.#wakeLock.hold();
    else if (isQuiet) void this.#wakeLock.release();
    if (!isQuiet || this.#isTurnQueued) return;
    if (now >= until) this.halt(this.#reason);
    else if (this.#options.untilIdle && planned.resumesAt > now + WORTH_WAITING_MS) {
      const { cause } = planned.idle;
      this.drain(cause === "no work" ? this.#reason : `what is left has to wait (${cause})`);
    }
  }

  /** New work waits while memory or disk is short. */
  #affordable(steps: Step[]): Step[] {
    const { ledger, paths } = this.#factory;
    const isNew = (step: Step) => step.kind === "build" || step.kind === "job";
    const known = ledger.factory.incidents.resources;
    if (known ? known.retryAt > Date.now() : !steps.some(isNew)) return steps;
    const reason = shortage(paths.state);
    if (!reason) endIncident(ledger, "resources");
    else reportShortage(this.#factory, reason);
    return reason ? steps.filter((step) => !isNew(step)) : steps;
  }

  #start(step: Step): void {
    const factory = this.#factory;
    const [controller, task] = [new AbortController(), taskIdOf(step)];
    this.#log.debug({ step: step.kind, task }, "step started");
    const performed = perform(factory, step, controller.signal).catch((error) => {
      if (controller.signal.aborted && !isCorruption(error)) return;
      if (!task || isCorruption(error)) throw error;
      this.#log.warn({ err: error, step: step.kind, task }, "step failed");
      reportFault(factory, task, messageOf(error));
    });
    const ended = performed.finally(() => factory.running.delete(step));
    factory.running.set(step, { controller, ended });
    this.attend(ended);
  }

  #noteIdleLanes({ idle: { cause, pools = [] } }: Plan): void {
    const { ledger, mode, running, config } = this.#factory;
    const { idle } = ledger.factory;
    const building = [...running.keys()].filter(({ kind }) => kind === "build").length;
    const isSame = idle?.cause === cause && String(idle.pools) === String([...new Set(pools)]);
    if (mode === "night" && building < config.lanes && !isSame)
      ledger.append({ kind: "lanes.idle", cause, pools: [...new Set(pools)] });
  }

  #sleepUntil(time: number): void {
    clearTimeout(this.#timer);
    // A little more, since a timer may fire just before the clock shows its time.
    this.#timer = setTimeout(
      () => this.attend(this.#factory.queueFiles.refresh()),
      Math.min(time - Date.now(), NAP_MS) + 2,
    );
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#stumble(error);
    }
  }

  /** What failed outside any task is tried again; the ledger still says what is to be done. */
  #stumble(error: unknown): void {
    if (this.#factory.halt.signal.aborted) return;
    this.#log.error({ err: error }, "the loop stumbled");
    if (isCorruption(error)) {
      this.#fatal = error;
      this.halt("the ledger is corrupt");
      return;
    }
    const { ledger } = this.#factory;
    const trouble = {
      cause: "machine" as const,
      reason: messageOf(error),
      next: "Nightmill keeps trying; the daemon's log has more.",
    };
    this.#coolsUntil = Date.now() + COOL_DOWN_MS;
    ledger.tryAppend({ kind: ledger.factory.incidents.machine ? "trouble.persists" : "trouble.began", ...trouble });
    this.#sleepUntil(this.#coolsUntil);
    const retryAt = ledger.factory.incidents.machine?.retryAt ?? 0;
    const isEnding = this.#options.untilIdle || this.#factory.mode !== "night";
    if (!isEnding || retryAt < Date.now() + WORTH_WAITING_MS) return;
    this.#fatal = error;
    this.halt("a fault kept it from going on");
  }

  async #windDown(): Promise<void> {
    const { queue, gatekeeper, turns } = this.#factory;
    await Promise.all([queue.forget(), this.#wakeLock.release(), turns.shadows.onIdle()]);
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
    await gatekeeper.settled();
    clearTimeout(this.#timer);
    // A push may have ended after the last turn.
    this.#guard(() => this.#factory.queueFiles.tick());
  }
}
