// Decides which line a list of steps belongs to. Its place and the id in its marker are only ties: the title decides.
import { maskSecrets } from "../common/secrets.ts";
import { hashContent } from "./content-hash.ts";
import { reusedId } from "./ids.ts";
import { compareTitles, LIKENESS, type Likeness } from "./likeness.ts";
import type { KnownTask } from "./relation.ts";
import type { TaskLine, TaskName } from "./task.ts";
import { TitleIndex } from "./title-index.ts";

export type FindKnownTask = (id: string) => KnownTask | undefined;

/** The steps under one marker. */
export type Steps = [TaskLine, ...TaskLine[]];

export interface Ownership {
  /** The task that the steps were planned or built for, if the marker or the ledger says. */
  task?: TaskName;
  line?: TaskLine;
  /** `line` may be that task, or another one. */
  isUnclear?: boolean;
  needsBuilder?: boolean;
}

/** The line that names a task above its steps, without an indent or a bullet. */
export const markerFor = ({ id, title }: TaskName): string =>
  `#steps of ${id} "${maskSecrets(title).replace(/\s+/g, " ")}"`;

export class StepOwners {
  readonly #lines: TaskLine[];
  readonly #findKnown: FindKnownTask;
  #titles?: TitleIndex<TaskLine>;

  constructor(lines: TaskLine[], findKnown: FindKnownTask) {
    this.#lines = lines;
    this.#findKnown = findKnown;
  }

  /** `above` has the lines before the list, by id. Only one of those can own it, so no list is its own ancestor. */
  find(steps: Steps, above: Map<string, TaskLine>): Ownership {
    const [{ stepOf, plannedFor }] = steps;
    const listedUnder = above.get(stepOf ?? "");
    const served = plannedFor ? [] : steps.flatMap(({ id }) => this.#findKnown(id)?.stepOf ?? []);
    const task = plannedFor ?? served.find(({ id }) => id === stepOf) ?? served[0];
    const areAllDone = steps.every(({ done }) => done);
    if (!task) return { line: listedUnder, needsBuilder: areAllDone };

    const known = this.#findKnown(task.id);
    const named = above.get(task.id);
    // A task that has landed has used its steps up, and `identifyLines` has said which line it is.
    if (known?.landing && likenessOf(task, known) > LIKENESS.different) {
      return { task, line: named, needsBuilder: named && isReworded(named, task, known) };
    }
    const tied = [named, listedUnder].find((line) => line && likenessOf(task, line) > LIKENESS.different);
    const line = tied ?? (plannedFor && this.#findByTitle(task, above));
    if (!line) return { task };
    const likeness = likenessOf(task, line);
    const isPlainlySame = likeness >= LIKENESS.corrected || (line === tied && likeness === LIKENESS.reworded);
    // A new id on a finished line asks for the work again, and without a ledger it looks just like this.
    const mayBeRepeat = areAllDone && !known && !haveOneWrittenId(line.id, task.id);
    return { task, line, isUnclear: !isPlainlySame || mayBeRepeat, needsBuilder: isReworded(line, task, known) };
  }

  /** The open line that the task may have become, by a new id or new words. */
  #findByTitle({ title }: TaskName, above: Map<string, TaskLine>): TaskLine | undefined {
    if (!this.#titles) {
      // A line that has a list of its own is not looking for one.
      const split = new Set(this.#lines.flatMap(({ plannedFor, stepOf }) => plannedFor?.id ?? stepOf ?? []));
      this.#titles = new TitleIndex(this.#lines.filter(({ id, done }) => !done && !split.has(id)));
    }
    return this.#titles
      .near(title)
      .find(({ entry, likeness }) => likeness >= LIKENESS.reworded && above.get(entry.id) === entry)?.entry;
  }
}

const likenessOf = (task: TaskName, other: TaskName): Likeness => compareTitles(task.title, maskSecrets(other.title));

/** Two clones may count the tasks that have had an id differently. */
function haveOneWrittenId(one: string, other: string): boolean {
  const separator = reusedId("", "");
  return one.split(separator)[0] === other.split(separator)[0];
}

/** Whether the line says more or other than it did when it was planned. A corrected typo in its title does not count. */
function isReworded(line: TaskLine, task: TaskName, known: KnownTask | undefined): boolean {
  if (likenessOf(task, line) < LIKENESS.corrected) return true;
  const { title, contentHash } = known?.planned ?? {};
  if (title === undefined || line.contentHash === contentHash) return false;
  return hashContent({ ...line, title }) !== contentHash;
}
