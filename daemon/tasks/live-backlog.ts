import { statSync } from "node:fs";
import { join } from "node:path";
import PQueue from "p-queue";
import { meaningOf } from "../../backlog/markdown/branch-merge.ts";
import { tickInPlace } from "../../backlog/markdown/tick.ts";
import {
  type BacklogSnapshot,
  type BacklogTask,
  NOTHING_WANTED,
  readWanted,
  taskFiles,
} from "../../backlog/snapshot.ts";
import { messageOf } from "../../common/errors.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Workshop } from "../../lanes/workshop.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { guardData } from "../research/data.ts";

const SETTLE_MS = 10_000;

/** The daemon's reading of the queue files, kept current. */
export class QueueFiles {
  wanted = NOTHING_WANTED;
  readonly #workshop: Workshop;
  readonly #trunk: Trunk;
  readonly #turns = new PQueue({ concurrency: 1 });
  readonly #unticked = new Set<string>();
  #version?: string;
  #researchEvents = 0;
  #movesRead?: string;

  constructor(workshop: Workshop, trunk: Trunk) {
    this.#workshop = workshop;
    this.#trunk = trunk;
    workshop.ledger.listen((event) => {
      if (event.kind === "task.landed" || event.kind === "task.verified") this.#unticked.add(event.task);
      if (event.kind.startsWith("research.")) this.#researchEvents += 1;
    });
  }

  get files(): string[] {
    return taskFiles(this.#workshop.config).map((file) => join(this.#workshop.paths.checkout, file));
  }

  /** Whether the branch, a question or the config has moved under the reading. */
  get isBehind(): boolean {
    return this.#movesRead !== this.#moves;
  }

  /** What the reading rests on, beside the files. */
  get #moves(): string {
    const { rank, research, sandbox } = this.#workshop.config;
    return [this.#trunk.foreignMoves, this.#researchEvents, rank, research.data, sandbox === "off"].join();
  }

  /** Reads the files again if they have changed. After the first reading, a file that cannot be read is trouble. */
  refresh(): Promise<void> {
    return this.#turns.add(async () => {
      const { ledger } = this.#workshop;
      const stats = this.files.map((file) => statSync(file, { bigint: true, throwIfNoEntry: false }));
      const marks = stats.map((stat) => `${stat?.ino} ${stat?.size} ${stat?.ctimeNs}`);
      const moves = this.#moves;
      const version = [...marks, moves].join();
      if (version === this.#version && !ledger.factory.incidents["queue-file"]) return;
      const isFirst = this.#version === undefined;
      this.#version = version;
      try {
        await this.#read(isFirst);
        endIncident(ledger, "queue-file");
      } catch (error) {
        if (isFirst) throw error;
        reportIncident(ledger, {
          cause: "queue-file",
          reason: messageOf(error),
          next: "Mend the file; work goes on once it is saved.",
        });
      } finally {
        // Only now, so that nothing is planned on the old reading while the new one is made.
        this.#movesRead = moves;
      }
    });
  }

  /** For a line that was written whole, by `add`. */
  settle(id: string): void {
    const line = this.wanted.byId.get(id);
    if (line) line.settlesAt = undefined;
  }

  /** Ticks what has landed, in the files that the branch does not track. A box that the owner opens again stays open. */
  tick(): void {
    const { ledger, paths } = this.#workshop;
    const lines = [...this.#unticked]
      .flatMap((id) => this.wanted.byId.get(id) ?? [])
      .filter((line) => !line.tracked && !line.done && !line.research);
    this.#unticked.clear();
    for (const file of new Set(lines.map((line) => line.file))) {
      const ids = lines.filter((line) => line.file === file).map((line) => line.id);
      tickInPlace(join(paths.checkout, file), ids);
      ledger.appendAll(ids.map((task) => ({ kind: "task.ticked", task })));
    }
  }

  /** A question's steps come and go with nobody typing, so it is the question's own line that counts. */
  #isUnedited({ id, research }: BacklogTask, wanted: BacklogSnapshot): boolean {
    const [before, now] = [this.wanted, wanted].map((reading) =>
      research ? reading.research?.questions.get(research.question)?.line : reading.byId.get(id),
    );
    return before !== undefined && now !== undefined && meaningOf(before) === meaningOf(now);
  }

  async #read(isFirst: boolean): Promise<void> {
    const { ledger, config, paths } = this.#workshop;
    await guardData(this.#workshop, this.#trunk.head);
    const wanted = await readWanted(paths, config, ledger, this.#trunk.head);
    const restored: NewEvent[] = [];
    for (const line of wanted.ranked) {
      const [before, record] = [this.wanted.byId.get(line.id), ledger.task(line.id)];
      if (this.#isUnedited(line, wanted)) line.settlesAt = before?.settlesAt;
      else if (!isFirst) line.settlesAt = Date.now() + SETTLE_MS;
      if (record?.withdrawn) restored.push({ kind: "task.restored", task: line.id });
      if (hasLanded(record) && !record?.ticked) this.#unticked.add(line.id);
    }
    const hasGone = ({ id }: BacklogTask) => wanted.byId.get(id)?.done !== false && !hasLanded(ledger.task(id));
    wanted.removalsSettleAt = this.wanted.ranked.some(hasGone) ? Date.now() + SETTLE_MS : this.wanted.removalsSettleAt;
    this.wanted = wanted;
    ledger.appendAll(restored);
  }
}
