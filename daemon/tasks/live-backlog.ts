import PQueue from "p-queue";
import { type BacklogTask, EMPTY_BACKLOG } from "../../backlog/snapshot.ts";
import type { TaskSource } from "../../backlog/source.ts";
import { meaningOf } from "../../backlog/task.ts";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { hasLanded, isWithdrawn, landingOf } from "../../ledger/records/task.ts";
import { checkDataIsHidden } from "../research/data.ts";
import { type Backlog, readBacklog } from "./sources.ts";

/** An edit takes effect after this long, in case the owner is still typing. */
const EDIT_DELAY_MS = 10_000;

export interface LiveBacklogParts {
  sources: TaskSource[];
  ledger: Ledger;
  paths: Paths;
  clone: Clone;
  trunk: Pick<Trunk, "head" | "taskFilesVersion">;
  config: () => Config;
}

/** The daemon's snapshot of the task sources, kept up to date. */
export class LiveBacklog {
  readonly #parts: LiveBacklogParts;
  readonly #reads = new PQueue({ concurrency: 1 });
  readonly #toComplete = new Set<string>();
  #snapshot: Backlog = EMPTY_BACKLOG;
  #researchEvents = 0;
  #sourcesRead?: string;
  #contextRead?: string;

  constructor(parts: LiveBacklogParts) {
    this.#parts = parts;
    parts.ledger.listen((event) => {
      if (event.kind === "task.landed" || event.kind === "task.verified") this.#noteLanding(event.task);
      if (event.kind.startsWith("research.")) this.#researchEvents += 1;
    });
  }

  get snapshot(): Backlog {
    return this.#snapshot;
  }

  /** Whether the branch, a research question or the config has changed since the snapshot was taken. */
  get isStale(): boolean {
    return this.#contextRead !== this.#context;
  }

  get hasTasksToComplete(): boolean {
    return this.#toComplete.size > 0;
  }

  /** Resolves with a function that stops watching. */
  async watch(onChange: () => void): Promise<() => Promise<unknown>> {
    const stops = await Promise.all(this.#parts.sources.map((source) => source.watch(onChange)));
    return () => Promise.all(stops.map((stop) => stop()));
  }

  /** Reads the sources again if they have changed. After the first time, an unreadable source is an incident. */
  refresh(): Promise<void> {
    return this.#reads.add(async () => {
      const { ledger, sources } = this.#parts;
      const versions = sources.map((source) => source.version()).join();
      const context = this.#context;
      if (versions === this.#sourcesRead && !this.isStale && !ledger.factory.incidents["queue-file"]) return;
      const isFirst = this.#sourcesRead === undefined;
      this.#sourcesRead = versions;
      try {
        await this.#read(isFirst);
        endIncident(ledger, "queue-file");
      } catch (error) {
        if (isFirst) throw error;
        const next = "Fix the file, and work goes on once it is saved.";
        reportIncident(ledger, { cause: "queue-file", reason: messageOf(error), next });
      } finally {
        // Only now, so that nothing is planned on the old snapshot while the new one is taken.
        this.#contextRead = context;
      }
    });
  }

  /** Lets a task start at once. For a line that `add` wrote whole. */
  skipEditDelay(id: string): void {
    const task = this.#snapshot.byId.get(id);
    if (task) task.startsAt = undefined;
  }

  /** Marks landed tasks as done in their sources. That happens once, so a line that the owner unticks stays open. */
  async completeLanded(): Promise<void> {
    const { ledger, sources } = this.#parts;
    const tasks = [...this.#toComplete].flatMap((id) => this.#snapshot.byId.get(id) ?? []).filter(needsCompleting);
    this.#toComplete.clear();
    for (const source of sources) {
      const ids = tasks.filter(({ file }) => file === source.name).map(({ id }) => id);
      if (ids.length > 0) await source.complete(ids);
      ledger.appendAll(ids.map((task) => ({ kind: "task.ticked", task })));
    }
  }

  /** What the snapshot depends on, beside the sources. */
  get #context(): string {
    const { rank, research, sandbox } = this.#parts.config();
    return [this.#parts.trunk.taskFilesVersion, this.#researchEvents, rank, research.data, sandbox === "off"].join();
  }

  #noteLanding(id: string): void {
    const task = this.#snapshot.byId.get(id);
    if (task && needsCompleting(task)) this.#toComplete.add(id);
  }

  async #read(isFirst: boolean): Promise<void> {
    const { ledger, paths, clone, sources, trunk } = this.#parts;
    const config = this.#parts.config();
    await checkDataIsHidden({ config, paths, clone }, trunk.head);
    const next = await readBacklog({ paths, config, ledger }, sources, trunk.head);
    const previous = this.#snapshot;
    const restored: NewEvent[] = [];
    for (const task of next.ranked) {
      const record = ledger.task(task.id);
      if (isUnedited(task, previous, next)) task.startsAt = previous.byId.get(task.id)?.startsAt;
      else if (!isFirst) task.startsAt = Date.now() + EDIT_DELAY_MS;
      if (isWithdrawn(record)) restored.push({ kind: "task.restored", task: task.id });
      if (hasLanded(record) && !landingOf(record)?.isTicked && needsCompleting(task)) this.#toComplete.add(task.id);
    }
    const hasGone = ({ id }: BacklogTask) => next.byId.get(id)?.done !== false && !hasLanded(ledger.task(id));
    next.removalsCountAt = previous.ranked.some(hasGone) ? Date.now() + EDIT_DELAY_MS : previous.removalsCountAt;
    this.#snapshot = next;
    log.debug({ open: next.ranked.length, problems: next.problems.length }, "backlog read");
    ledger.appendAll(restored);
  }
}

/** A tracked line is completed by its landing commit, and a research step has no line. */
const needsCompleting = ({ tracked, done, research }: BacklogTask): boolean => !tracked && !done && !research;

/** A question's steps come and go with nobody typing, so for them it is the question's own line that counts. */
function isUnedited({ id, research }: BacklogTask, previous: Backlog, next: Backlog): boolean {
  const lineIn = (backlog: Backlog) =>
    research ? backlog.research?.questions.get(research.question)?.line : backlog.byId.get(id);
  const before = lineIn(previous);
  const now = lineIn(next);
  return before !== undefined && now !== undefined && meaningOf(before) === meaningOf(now);
}
