import type { Config } from "../../config/config.ts";
import type { ProcessResult, ProcessSpec, Sandbox } from "../process/process.ts";

/** How a checked-out tree gets its dependencies. */
export interface Recipe extends Pick<Config, "setup" | "copy" | "keep"> {
  setupLimits: ProcessSpec["limits"];
}

export interface WorkspaceSpec {
  /** The commit whose files are checked out. */
  commit: string;
  /** The branch's head under `commit`. */
  base: string;
  recipe: Recipe;
}

/** One run of a builder or a job. */
export interface TaskRun {
  task: string;
  /** Counts the task's runs, from 1. */
  number: number;
  base: string;
  /** The name of the lane or job slot, such as `lane-1`. */
  slot: string;
}

/** One run of `setup`, for the ledger. */
export interface SetupRun {
  tree: string;
  passed: boolean;
  commit: string;
  durationMs: number;
  log: string;
}

/** A lease on a checked-out tree with its dependencies. Builds, jobs, gates and deploys all run in one. */
export interface Workspace {
  folder: string;
  /** Runs commands with what this workspace may reach. */
  sandbox: Sandbox;
  /** Set if the change itself broke `setup`. Any other failure of `setup` is an infrastructure error. */
  setupFailure?: { result: ProcessResult; log: string };
}

const ATTEMPT_REFS = "refs/nightmill/attempts";

/** The ref that keeps one run's work, or with no arguments the prefix of all such refs. */
export const attemptRef = (...run: [] | [task: string, number: number]): string => [ATTEMPT_REFS, ...run].join("/");

export const recipeOf = ({ setup, copy, keep, limits }: Config): Recipe => ({
  setup,
  copy,
  keep,
  setupLimits: { totalMs: limits.build, silenceMs: limits.silence },
});
