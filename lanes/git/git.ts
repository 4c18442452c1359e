import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { markVariables, nextMark } from "../process/marks.ts";

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  cwd?: string;
  /** Exit codes that are answers, beside 0. */
  answers?: number[];
}

export interface GitOutput {
  code: number;
  stdout: string;
  stderr: string;
}

export class GitFailure extends Error {}

const LOCAL_LIMIT_MS = 600_000;

// Set inside a hook or an alias, these would aim git at the owner's repository.
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

/** The owner's environment, made fit for a git that nobody watches. */
function gitEnvironment(): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", LANGUAGE: "en" };
}

/** Adds git settings to an environment, where they outrank every config file and show in no process list. */
export function withSettings(env: NodeJS.ProcessEnv, settings: [key: string, value: string][]): NodeJS.ProcessEnv {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const added = settings.flatMap(([key, value], at) => [
    [`GIT_CONFIG_KEY_${first + at}`, key],
    [`GIT_CONFIG_VALUE_${first + at}`, value],
  ]);
  return { ...env, ...Object.fromEntries(added), GIT_CONFIG_COUNT: String(first + settings.length) };
}

/** Local plumbing on one repository. Spawned directly: simple-git waits 50 ms after a command that prints nothing. */
export class Git {
  readonly folder: string;
  readonly env: Record<string, string | undefined>;

  /** `folder` is a checkout, or a git folder. */
  constructor(folder: string, settings: [key: string, value: string][] = []) {
    this.folder = folder;
    const ownGit = join(folder, ".git");
    // The mark lets the next daemon end a checkout that a kill left running.
    this.env = withSettings(
      { ...gitEnvironment(), ...markVariables(nextMark(false)), GIT_DIR: existsSync(ownGit) ? ownGit : folder },
      settings,
    );
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.trimEnd();
  }

  /** The fields of a command run with `-z`. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.split("\0").slice(0, -1);
  }

  run(args: string[], { input, env, cwd = this.folder, answers = [] }: GitOptions = {}): Promise<GitOutput> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", args, {
        cwd,
        env: env ? { ...this.env, ...env } : this.env,
        stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
        timeout: LOCAL_LIMIT_MS,
        // Ctrl-C reaches the terminal's whole group, and must not cut a snapshot short.
        detached: process.platform !== "win32",
      });
      const [out, err]: [Buffer[], Buffer[]] = [[], []];
      child.stdout?.on("data", (chunk) => out.push(chunk));
      child.stderr?.on("data", (chunk) => err.push(chunk));
      // A git that exits early closes the pipe; its exit code tells why.
      child.stdin?.on("error", () => {}).end(input);
      child.on("error", reject);
      child.on("close", (code, signal) => {
        const [stdout, stderr] = [Buffer.concat(out).toString(), Buffer.concat(err).toString()];
        if (code === 0 || (code !== null && answers.includes(code))) resolve({ code, stdout, stderr });
        else reject(new GitFailure(`git ${args[0]} failed (${signal ?? `exit ${code}`}): ${stderr.trim()}`));
      });
    });
  }
}
