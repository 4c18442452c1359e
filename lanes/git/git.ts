import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { log } from "../../common/log.ts";
import { markerVariables, nextMarker } from "../process/markers.ts";

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  cwd?: string;
  /** Exit codes other than 0 that do not mean failure. */
  okExitCodes?: number[];
}

export interface GitOutput {
  code: number;
  stdout: string;
  stderr: string;
}

export class GitFailure extends Error {}

const LOCAL_LIMIT_MS = 600_000;
const LOGGED_STDERR_MAX = 1000;

/** `fields` must not hold the arguments. URLs lose their user, password and query, any of which may be a credential. */
export function logGitFailure(fields: object, stderr: string): void {
  const redacted = stderr.replace(/(:\/\/)(?:[^/\s]*@)?([^\s?]*)\S*/g, "$1$2");
  log.warn({ ...fields, stderr: redacted.trim().slice(-LOGGED_STDERR_MAX) }, "git command failed");
}

// git sets these inside a hook or an alias. If inherited, they would point git at the owner's repository.
const REPOSITORY_VARIABLES =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX|\w+_PATHSPECS)$/;

/** The owner's environment, adjusted so that git never prompts and prints its messages in English. */
function gitEnvironment(): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: "0", LANGUAGE: "en" };
}

/** Adds git settings to an environment. They override every config file, and do not show in a process list. */
export function addGitSettings(env: NodeJS.ProcessEnv, settings: [key: string, value: string][]): NodeJS.ProcessEnv {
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
    // The marker lets the next daemon kill a git command that a killed daemon left running.
    this.env = addGitSettings(
      { ...gitEnvironment(), ...markerVariables(nextMarker(false)), GIT_DIR: existsSync(ownGit) ? ownGit : folder },
      settings,
    );
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.trimEnd();
  }

  /** Runs a command that has `-z` among its arguments, and returns the NUL-separated fields. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.split("\0").slice(0, -1);
  }

  run(args: string[], { input, env, cwd = this.folder, okExitCodes = [] }: GitOptions = {}): Promise<GitOutput> {
    return new Promise((resolve, reject) => {
      const child = spawn("git", args, {
        cwd,
        env: env ? { ...this.env, ...env } : this.env,
        stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
        timeout: LOCAL_LIMIT_MS,
        // Ctrl-C goes to the terminal's whole process group, and must not interrupt a snapshot. `execFile` would
        // collect the output for us, but it ignores this option.
        detached: process.platform !== "win32",
      });
      const out: Buffer[] = [];
      const err: Buffer[] = [];
      child.stdout?.on("data", (chunk) => out.push(chunk));
      child.stderr?.on("data", (chunk) => err.push(chunk));
      // A git that exits early closes the pipe; its exit code tells why.
      child.stdin?.on("error", () => {}).end(input);
      child.on("error", (error) => {
        err.push(Buffer.from(error.message));
        reject(error);
      });
      child.on("close", (code, signal) => {
        const stdout = Buffer.concat(out).toString();
        const stderr = Buffer.concat(err).toString();
        if (code === 0 || (code !== null && okExitCodes.includes(code))) return resolve({ code, stdout, stderr });
        const command = args.find((arg, at) => !arg.startsWith("-") && args[at - 1] !== "-c");
        logGitFailure({ command, cwd, code, signal }, stderr);
        reject(new GitFailure(`git ${command} failed (${signal ?? `exit ${code}`}): ${stderr.trim()}`));
      });
    });
  }
}
