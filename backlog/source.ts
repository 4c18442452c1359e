import type { ParsedTasks, TaskLine } from "./task.ts";

/** A file that the branch tracks: its text at the head, and at the commit that the checkout last shared with it. */
export interface BranchCopy {
  head: string;
  base: string;
  /** Set while the owner is on some other branch, which it names. `base` is then that branch's copy, so only uncommitted edits count. */
  checkedOut?: string;
}

/** Nothing if the branch does not track the file. */
export type ReadBranchCopy = (path: string) => Promise<BranchCopy | undefined>;

export interface SourceReading extends ParsedTasks {
  /** The source's name. */
  file: string;
  /** Whether its tasks are completed by the landing commit, and not by `complete`. */
  tracked: boolean;
  /** The whole text, for a source that is one file and exists. */
  text?: string;
}

/** A task that the factory suggests. It is not built until the owner approves it. */
export interface Proposal {
  text: string;
  origin: string;
}

/** How a task file is read, and how it is edited inside a commit. Every function is pure. */
export interface TaskFileFormat {
  parse(text: string): ParsedTasks;
  /** The same text if it has no such open task. */
  markDone(text: string, id: string): string;
  /** The ids that were marked done between two versions. Nothing if anything else changed as well. */
  completedBetween(before: string, after: string): string[] | undefined;
}

/** A place where the owner lists tasks. */
export interface TaskSource {
  /** How the owner knows it. For a file, its path in the repository. */
  readonly name: string;
  /** Set if the source is a file, which the branch may track. */
  readonly format?: TaskFileFormat;
  /** Its tasks, open and done. */
  read(readBranchCopy: ReadBranchCopy): Promise<SourceReading>;
  /** A cheap fingerprint. It changes whenever the source is edited. */
  version(): string;
  /** Calls `onChange` soon after an edit. Resolves with a function that stops watching. */
  watch(onChange: () => void): Promise<() => unknown>;
  /** Marks these tasks as done. */
  complete(ids: string[]): Promise<void>;
  /** Resolves with the new task, or with nothing if the proposal is blank or already listed. */
  propose(proposal: Proposal): Promise<TaskLine | undefined>;
}
