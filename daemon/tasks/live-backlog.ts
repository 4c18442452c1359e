import PQueue from "p-queue";
import { type BacklogTask, EMPTY_BACKLOG } from "../../backlog/snapshot.ts";
import type { TaskSource } from "../../backlog/source.ts";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { headVersion } from "../../lanes/git/git-folder.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { hasLanded, isWithdrawn, owesTick } from "../../ledger/records/task.ts";
import { checkDataIsHidden } from "../research/data.ts";
import { delayEdits, followClock } from "./edit-delays.ts";
import { correctionOf } from "./known-tasks.ts";
import { type Backlog, readBacklog } from "./sources.ts";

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
    followClock(this.#snapshot);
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
      const { ledger, paths, sources } = this.#parts;
      // git writes the files of another branch before it moves HEAD, so a reading in between is taken again.
      const versions = [headVersion(paths.checkout), ...sources.map((source) => source.version())].join();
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
    // By now the id may stand for another line, and the file may have a conflict.
    if (this.hasTasksToComplete) await this.refresh();
    const tasks = [...this.#toComplete]
      .flatMap((id) => this.#snapshot.byId.get(id) ?? [])
      .filter((task) => this.#needsCompleting(task));
    this.#toComplete.clear();
    for (const source of sources) {
      const lines = tasks.filter(({ file }) => file === source.name);
      // The next good reading finds them again.
      if (lines.length === 0 || this.#snapshot.unreadable?.includes(source.name)) continue;
      const open = lines.flatMap(({ id, idInFile, done }) => (done ? [] : (idInFile ?? id)));
      if (open.length > 0) await source.complete(open);
      ledger.appendAll(lines.map(({ id }) => ({ kind: "task.ticked", task: id })));
    }
  }

  /** What the snapshot depends on, beside the sources. */
  get #context(): string {
    const { rank, research, sandbox } = this.#parts.config();
    const { trunk, ledger } = this.#parts;
    return [
      trunk.taskFilesVersion,
      ledger.factory.defaultBranch,
      this.#researchEvents,
      rank,
      research.data,
      sandbox === "off",
    ].join();
  }

  #noteLanding(id: string): void {
    if (owesTick(this.#parts.ledger.task(id))) this.#toComplete.add(id);
  }

  /**
   * A tracked line is completed by its landing commit, and a research step has no line. The owner may push a line whose
   * commit left the tick, before that was written. It is then written once the checkout is level with the branch.
   */
  #needsCompleting({ id, file, tracked, done, research }: BacklogTask): boolean {
    if (research || !owesTick(this.#parts.ledger.task(id))) return false;
    // A tick that is there already is only recorded.
    return done || !tracked || Boolean(this.#snapshot.upToDate?.includes(file));
  }

  async #read(isFirst: boolean): Promise<void> {
    const { ledger, paths, clone, sources, trunk } = this.#parts;
    const config = this.#parts.config();
    await checkDataIsHidden({ config, paths, clone }, trunk.head);
    const next = await readBacklog({ paths, config, ledger, savesReading: true }, sources, trunk.head);
    const previous = this.#snapshot;
    if (!isFirst) delayEdits(previous, next, ({ id }) => !hasLanded(ledger.task(id)));
    this.#snapshot = next;
    const events: NewEvent[] = [];
    for (const task of next.ranked) {
      const record = ledger.task(task.id);
      const correction = correctionOf(task, record);
      if (correction) events.push(correction);
      if (isWithdrawn(record)) events.push({ kind: "task.restored", task: task.id });
      if (owesTick(record) && this.#needsCompleting(task)) this.#toComplete.add(task.id);
    }
    log.debug({ open: next.ranked.length, problems: next.problems.length }, "backlog read");
    ledger.appendAll(events);
  }
}
