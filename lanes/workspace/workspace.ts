import picomatch from "picomatch";
import { digest } from "../../common/digest.ts";
import type { Config } from "../../config/config.ts";
import type { LeftOut, Work } from "../../ledger/events/task.ts";
import type { FactoryRecord } from "../../ledger/records/factory.ts";
import type { FileChange } from "../git/objects.ts";
import type { Service } from "../network/services.ts";
import type { ProcessResult, ProcessSpec, Sandbox } from "../process/process.ts";

/** What a checked-out tree needs around it. */
export interface Recipe extends Pick<Config, "setup" | "copy" | "keep"> {
  setupLimits: ProcessSpec["limits"];
  services: Service[];
  /** `sandbox.ports` and `sandbox.env`. */
  ports: number[];
  envNames: string[];
  /** A digest of the PATH, which selects the toolchain, and of the values of `envNames`. */
  environment: string;
  /** The branch that work lands on. A workspace has it as `origin/<branch>`. */
  branch: string;
  /** A worktree whose installed files and caches are of another generation is made anew. */
  generation: string;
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

export interface SavedWork {
  work: Work;
  leftOut: LeftOut[];
}

/** A difference between a commit and the files that a gate passed on. */
export interface Rewrite extends FileChange {
  /** `setup` wrote it, and the gate left it like that. */
  isBySetup?: boolean;
}

/** One run of `setup`, or a copy of what it made, for the ledger. */
export interface SetupRun {
  tree: string;
  passed: boolean;
  commit: string;
  durationMs: number;
  log?: string;
  /** The worktree whose installation was copied. */
  copiedFrom?: string;
}

/** A lease on a checked-out tree with its dependencies, loopback and services. Builds, jobs, gates and deploys run in one. */
export interface Workspace {
  folder: string;
  /** Runs a command on a loopback of its own, with the services started around it. */
  sandbox: Sandbox;
  /** Set if the change itself broke `setup`. Any other failure of `setup` is an infrastructure error. */
  setupFailure?: { result: ProcessResult; log: string };
  /** It holds something that an earlier run made: installed files, or a cache under `keep`. */
  isReused: boolean;
}

const ATTEMPT_REFS = "refs/nightmill/attempts";

/** The ref that keeps one run's work, or with no arguments the prefix of all such refs. */
export const attemptRef = (...run: [] | [task: string, number: number]): string => [ATTEMPT_REFS, ...run].join("/");

export function recipeOf(config: Config, { branch = "main", cacheGeneration }: FactoryRecord): Recipe {
  const { setup, copy, keep, limits, sandbox } = config;
  const { ports, env: envNames } = sandbox === "off" ? { ports: [], env: [] } : sandbox;
  return {
    ...{ setup, copy, keep, branch, ports, envNames },
    setupLimits: { totalMs: limits.build, silenceMs: limits.silence },
    services: Object.entries(config.services).map(([name, service]) => ({ name, ...service })),
    environment: digest(["PATH", ...envNames].map((name) => process.env[name])),
    generation: String(cacheGeneration),
  };
}

/** Accepts what is in the caches under `keep`. As in .gitignore, a name with no slash matches in any folder. */
export function cacheMatcher(keep: string[]): (path: string) => boolean {
  if (keep.length === 0) return () => false;
  const globs = keep
    .map((path) => path.replace(/\/$/, ""))
    .map((path) => (path.includes("/") ? path.replace(/^\.\//, "") : `**/${path}`));
  return picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
}
