import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOUR_MS } from "../../common/duration.ts";
import { log } from "../../common/log.ts";
import { dailyLogPath } from "../../config/paths.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import type { ProcessResult } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import type { Target } from "./checkout.ts";
import type { Clone } from "./clone.ts";
import { addGitSettings, logGitFailure } from "./git.ts";

/** git's own message, with any password in a URL masked. */
export class RemoteFailure extends Error {}

export interface Branches {
  /** Commit by branch name. */
  heads: Map<string, string>;
  /** The default branch. */
  upstream?: string;
  /**
   * `branch` is the branch to land on. `source` is the one to fetch: `branch`, or the default branch until it exists.
   */
  branch?: string;
  source?: string;
}

const USUAL_DEFAULTS = ["main", "master"];
const QUERY_LIMITS = { totalMs: 60_000 };
const TRANSFER_LIMITS = { totalMs: HOUR_MS, silenceMs: 120_000 };

/**
 * The server updates a ref only if it still has the value that it advertised, and this hook allows the push only if
 * that value is the commit we built on. A plain fast-forward would restore commits that the owner had just removed.
 */
const PRE_PUSH = `#!/bin/sh
while read -r _ _ _ theirs; do
  case "$theirs" in *[!0]*) ;; *) theirs=none ;; esac
  [ "$theirs" = "$NIGHTMILL_EXPECTED" ] || { echo "The branch has moved." >&2; exit 1; }
done
`;

/** Fetches and pushes for the private clone. git runs as a supervised process here, since ssh and hooks can hang. */
export class Remote {
  readonly target: Target;
  readonly #clone: Clone;
  readonly #env: NodeJS.ProcessEnv;
  readonly #logs: string;
  readonly #signal?: AbortSignal;

  constructor(clone: Clone, target: Target, logs: string, signal?: AbortSignal) {
    this.target = target;
    this.#clone = clone;
    this.#logs = logs;
    this.#signal = signal;
    this.#env = addGitSettings(clone.git.env, [
      ["remote.target.url", target.url],
      ...(target.pushUrl === target.url ? [] : [["remote.target.pushurl", target.pushUrl] as [string, string]]),
    ]);
    writeFileSync(join(clone.git.folder, "hooks", "pre-push"), PRE_PUSH, { mode: 0o755 });
  }

  async listBranches(): Promise<Branches> {
    const { target } = this;
    const refs = [...USUAL_DEFAULTS, ...(target.branch ? [target.branch] : [])].map((name) => `refs/heads/${name}`);
    const { stdoutTail: listing } = await this.#git(["ls-remote", "--symref", "target", "HEAD", ...refs], QUERY_LIMITS);
    const heads = new Map(
      [...listing.matchAll(/^([0-9a-f]+)\trefs\/heads\/(.+)$/gm)].map(([, id = "", name = ""]) => [name, id]),
    );
    const [, current, commit] = /^ref: refs\/heads\/(.+)\tHEAD\n([0-9a-f]+)\tHEAD$/m.exec(listing) ?? [];
    if (current && commit) heads.set(current, commit);
    const usual = USUAL_DEFAULTS.find((name) => heads.has(name));
    // In the owner's own repository, HEAD is only what happens to be checked out.
    const upstream = target.remote ? (current ?? usual) : (usual ?? current);
    const branch = target.branch ?? upstream;
    return { heads, upstream, branch, source: [branch, upstream].find((name) => name && heads.has(name)) };
  }

  /**
   * Checks push access without sending anything. It names a new branch, which cannot be rejected as non-fast-forward.
   */
  async tryPush(commit: string): Promise<void> {
    await this.#git(
      ["push", "--dry-run", "--no-verify", "target", `${commit}:refs/heads/nightmill-dry-run`],
      QUERY_LIMITS,
    );
  }

  /** Fetches a branch and the tags, and returns the commit that arrived. */
  async fetch(branch: string): Promise<string> {
    const ref = `refs/remotes/target/${branch}`;
    const flags = ["--progress", "--no-tags", "--no-write-fetch-head", "--update-shallow", "--prune"];
    const args = ["fetch", ...flags, "target", `+refs/heads/${branch}:${ref}`, "+refs/tags/*:refs/tags/*"];
    const { durationMs } = await this.#git(args, TRANSFER_LIMITS);
    const commit = await this.#clone.readTags(ref);
    log.info({ remote: this.target.remote, branch, commit, durationMs }, "fetched");
    return commit;
  }

  /** Moves a branch forward from `expected`, or creates it. */
  async push(commit: string, branch: string, expected: string | undefined): Promise<void> {
    // If the owner's repository has `updateInstead` set, a push would rewrite the files in their checkout.
    const local = this.target.remote ? [] : ["--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack"];
    const args = ["push", "--progress", "--no-follow-tags", ...local, "target", `${commit}:refs/heads/${branch}`];
    const { durationMs } = await this.#git(args, TRANSFER_LIMITS, { NIGHTMILL_EXPECTED: expected ?? "none" });
    log.info({ remote: this.target.remote, branch, commit, previous: expected, durationMs }, "pushed");
  }

  async #git(args: string[], limits: { totalMs: number }, env?: Record<string, string>): Promise<ProcessResult> {
    const result = await supervise({
      argv: ["git", ...args],
      cwd: this.#clone.git.folder,
      env: { ...this.#env, ...env },
      logFile: dailyLogPath(this.#logs, "remote"),
      limits,
      signal: this.#signal,
    });
    const { exit, stderrTail, durationMs } = result;
    if (succeeded(exit)) return result;
    this.#signal?.throwIfAborted();
    const progress = /objects:|deltas:|Delta compression|^(remote: )?Total \d|^hint:/;
    const errorLines = stderrTail
      .split(/[\r\n]+/)
      .map((line) => line.trim())
      .filter((line) => line && !progress.test(line));
    if (exit.kind !== "exited") errorLines.push(`git ${args[0]} ${describeExit(exit)}`);
    logGitFailure({ command: args[0], remote: this.target.remote, durationMs }, errorLines.join("\n"));
    throw new RemoteFailure(errorLines.join("\n").replace(/(:\/\/)[^/\s]+@/g, "$1"));
  }
}
