import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HOUR_MS } from "../../common/duration.ts";
import { dailyLog } from "../../config/paths.ts";
import { describeExit, succeeded } from "../process/exit-status.ts";
import { supervise } from "../process/supervise.ts";
import type { Target } from "./checkout.ts";
import type { Clone } from "./clone.ts";
import { withSettings } from "./git.ts";

/** git's own message, with any password in a URL masked. */
export class RemoteFailure extends Error {}

export interface Branches {
  /** Commit by branch name. */
  heads: Map<string, string>;
  /** The default branch. */
  upstream?: string;
  /** The branch to land on, and the one that holds its head: `upstream`, until it exists. */
  branch?: string;
  source?: string;
}

const USUAL_DEFAULTS = ["main", "master"];
const QUICK = { totalMs: 60_000 };
const TRANSFER = { totalMs: HOUR_MS, silenceMs: 120_000 };

/**
 * The server swaps a ref only if it still holds what it advertised, and this hook lets the push go on only if that is
 * the commit we built on. A plain fast-forward would also restore commits that the owner had just taken off the branch.
 */
const PRE_PUSH = `#!/bin/sh
while read -r _ _ _ theirs; do
  case "$theirs" in *[!0]*) ;; *) theirs=none ;; esac
  [ "$theirs" = "$NIGHTMILL_EXPECTED" ] || { echo "The branch has moved." >&2; exit 1; }
done
`;

/** The network side of the private clone. It runs under the supervisor, since ssh and hooks can hang. */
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
    this.#env = withSettings(clone.git.env, [
      ["remote.target.url", target.url],
      ...(target.pushUrl === target.url ? [] : [["remote.target.pushurl", target.pushUrl] as [string, string]]),
    ]);
    writeFileSync(join(clone.git.folder, "hooks", "pre-push"), PRE_PUSH, { mode: 0o755 });
  }

  async branches(): Promise<Branches> {
    const { target } = this;
    const refs = [...USUAL_DEFAULTS, ...(target.branch ? [target.branch] : [])].map((name) => `refs/heads/${name}`);
    const listing = await this.#git(["ls-remote", "--symref", "target", "HEAD", ...refs], QUICK);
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

  /** Logs in to the receiving side, and sends nothing. A new name spares it any quarrel over history. */
  async tryPush(commit: string): Promise<void> {
    await this.#git(["push", "--dry-run", "--no-verify", "target", `${commit}:refs/heads/nightmill-dry-run`], QUICK);
  }

  /** Fetches a branch, and returns the commit that arrived. */
  async fetch(branch: string): Promise<string> {
    const ref = `refs/remotes/target/${branch}`;
    const flags = ["--progress", "--no-tags", "--no-write-fetch-head", "--update-shallow"];
    await this.#git(["fetch", ...flags, "target", `+refs/heads/${branch}:${ref}`], TRANSFER);
    return this.#clone.git.text(["rev-parse", "--verify", ref]);
  }

  /** Moves a branch forward from `expected`, or creates it. */
  async push(commit: string, branch: string, expected: string | undefined): Promise<void> {
    // With `updateInstead` set there, a push would rewrite the owner's files.
    const local = this.target.remote ? [] : ["--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack"];
    const args = ["push", "--progress", "--no-follow-tags", ...local, "target", `${commit}:refs/heads/${branch}`];
    await this.#git(args, TRANSFER, { NIGHTMILL_EXPECTED: expected ?? "none" });
  }

  async #git(args: string[], limits: { totalMs: number }, env?: Record<string, string>): Promise<string> {
    const { exit, stdoutTail, stderrTail } = await supervise({
      argv: ["git", ...args],
      cwd: this.#clone.git.folder,
      env: { ...this.#env, ...env },
      logFile: dailyLog(this.#logs, "remote"),
      limits,
      signal: this.#signal,
    });
    if (succeeded(exit)) return stdoutTail;
    this.#signal?.throwIfAborted();
    const progress = /objects:|deltas:|Delta compression|^(remote: )?Total \d|^hint:/;
    const said = stderrTail
      .split(/[\r\n]+/)
      .map((line) => line.trim())
      .filter((line) => line && !progress.test(line));
    if (exit.kind !== "exited") said.push(`git ${args[0]} ${describeExit(exit)}`);
    throw new RemoteFailure(said.join("\n").replace(/(:\/\/)[^/@\s]+@/g, "$1"));
  }
}
