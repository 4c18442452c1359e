import type { ParsedTasks, PlannedTask, TaskLine, TaskName } from "./task.ts";

/** A file that the branch tracks: its text at the head, and at the commit that the checkout last shared with it. */
export interface BranchCopy {
  head: string;
  base: string;
  /** The branch had the file, and no longer has. */
  isRemoved?: boolean;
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

/** A planner's tasks, in order: the steps of the line `stepsOf`, or else lines of their own. */
export interface Plan {
  stepsOf?: TaskName & Pick<TaskLine, "idInFile">;
  tasks: PlannedTask[];
}

/** How a task file is read, and how it is edited inside a commit. No function writes anything. */
export interface TaskFileFormat {
  /** Throws a `UserError` if the text is not in this format at all. */
  parse(text: string): ParsedTasks;
  /** The same text if it has no such open task. */
  markDone(text: string, id: string): string;
  /** The ids that were marked done between two versions. Nothing if anything else changed as well. */
  completedBetween(before: string, after: string): string[] | undefined;
}

export interface SourceOptions {
  checkout: string;
  /** The path of the file or folder in the checkout. */
  name: string;
  /** Called before a task is added, since the file may have to be created. */
  prepareFile(): Promise<unknown>;
}

/** A place where the owner lists tasks. */
export interface TaskSource {
  /** How the owner knows it. For a file, its path in the repository. */
  readonly name: string;
  /** Set if the source is a file or a folder, which the branch may track. */
  readonly format?: TaskFileFormat;
  /** Its tasks, open and done. */
  read(readBranchCopy: ReadBranchCopy): Promise<SourceReading>;
  /** A cheap fingerprint. It changes whenever the source is edited. */
  version(): string;
  /** Calls `onChange` soon after an edit. Resolves with a function that stops watching. */
  watch(onChange: () => void): Promise<() => unknown>;
  /** Marks these tasks as done. */
  complete(ids: string[]): Promise<void>;
  /** Adds the owner's text as one task, under an id that is not taken. Throws a `UserError` if it cannot be one. */
  add(text: string, isTaken: (id: string) => boolean): Promise<TaskLine>;
  /** Resolves with the new task, or with nothing if the proposal is blank or already listed. */
  propose(proposal: Proposal): Promise<TaskLine | undefined>;
  /** Absent if the source can hold no plan. Resolves with false, and adds nothing, if it cannot hold this one. */
  addPlan?(plan: Plan): Promise<boolean>;
}
