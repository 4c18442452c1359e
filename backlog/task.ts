import type { Tier } from "../config/tiers.ts";

/** What is wanted, and how it will be judged. */
export interface Task {
  /** Safe as a file name, a git ref part and a trailer value. */
  id: string;
  /** The line's words, without its box and tags. */
  title: string;
  /** The indented text under the line, without its `check:`, `artifact:` and `run:` lines. */
  details: string;
  /** The nearest heading above. */
  section: string;
  /** The text under that heading which belongs to no task. */
  sectionText?: string;
  tier: Tier;
  priority: number;
  after: string[];
  scope: string[];
  checks: string[];
  artifacts: string[];
  /** A script that does the task, with no model. */
  run?: string;
  verify: boolean;
  proposed: boolean;
  /** The script of `run` may be run again after a crash (`#repeatable`). */
  repeatable: boolean;
  /** Changes when the line is reworded or its contract changes; not when it is moved, re-ranked or ticked. */
  contentHash: string;
  /** Set on the tasks that a research question expands into. No tag can set it. */
  research?: ResearchStep;
  /** It is split into steps before it is built (`#plan`). */
  plan?: boolean;
  /** For a step, the id of the line that it is listed under. That line may be a step itself. */
  stepOf?: string;
  /** For a step, the title of that line. */
  lineTitle?: string;
  /** For a step, the owner's line that it serves. */
  goal?: Goal;
  /** For a line that is split, the ids of its steps, open and done. */
  steps?: string[];
  /** Nothing shows that its steps cover what the line says now, so a builder finishes it. */
  needsBuilder?: boolean;
}

/** A task as a list of steps names it. The title has any secret masked. */
export type TaskName = Pick<Task, "id" | "title">;

/** The `stepOf` of a step whose list is under no line, until steps are joined to their lines. */
export const NO_LINE = "";

/** The owner's line, as its steps know it. Its scope binds every step, and only it can allow a protected path. */
export type Goal = Pick<Task, "id" | "title" | "details" | "scope" | "artifacts">;

/** A task that a planner wrote. It can have no script. */
export type PlannedTask = Pick<Task, "id" | "title" | "details" | "tier" | "after" | "scope" | "checks" | "proposed">;

export interface ResearchStep {
  question: string;
  step: "preregister" | "analyse" | "measure";
  round: number;
}

/** A task as it is written in its source. */
export interface TaskLine extends Task {
  line: number;
  /** If its source is a folder, the file in it that `line` counts in. */
  fileInFolder?: string;
  done: boolean;
  /** Offset in the file's text of what says whether it is done: in Markdown, the character between the brackets. */
  boxAt: number;
  /** The id by which it is ticked, where a correction or a reused id makes that another than the task's. */
  idInFile?: string;
  /** For a step, the task that the marker of its list names. */
  plannedFor?: TaskName;
  /** It is ticked in the checkout, although the branch tracks its file. */
  isTickedInPlace?: boolean;
  /** Why this line cannot be built as written; also among the file's problems, at its heading if that is the cause. */
  problem?: string;
}

export interface Problem {
  line: number;
  fileInFolder?: string;
  message: string;
}

export interface ParsedTasks {
  /** Open and done, in file order, with unique ids. */
  tasks: TaskLine[];
  problems: Problem[];
  /** The file has git's conflict markers. */
  isConflicted?: boolean;
  /** The checkout has the file exactly as the branch has it, and is on that branch. */
  isUpToDate?: boolean;
  /** The titles of the lines that were replaced or removed by someone who had not seen their tick. */
  overwritten?: string[];
  /** Set if the file ends in a section that is not built: the level of the heading that would end it, or over 6 for any. */
  inactiveSectionLevel?: number;
}

export const PARKING_FILE = "PARKING.md";
export const RESEARCH_FILE = "RESEARCH.md";
export const LESSONS_FILE = "LESSONS.md";

/** Everything that a line says, apart from its position. Two lines with the same meaning are built alike. */
export const meaningOf = ({ contentHash, tier, priority, after, proposed, done, problem }: TaskLine): string =>
  [contentHash, tier, priority, after, proposed, done, problem !== undefined].join("|");
