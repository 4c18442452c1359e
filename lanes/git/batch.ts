import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import PQueue from "p-queue";
import { log } from "../../common/log.ts";
import { type Git, GitFailure, logGitFailure } from "./git.ts";

/** Given the bytes of a response so far, returns its full length, or `undefined` if that is not known yet. */
type MeasureResponse = (start: Buffer) => number | undefined;

export const measureLine: MeasureResponse = (start) => start.indexOf("\n") + 1 || undefined;

const RESPONSE_LIMIT_MS = 120_000;

/**
 * A long-running git command that answers one request at a time. A request takes 0.1 ms, whereas a spawn takes 3 ms.
 * Responses may be binary and length-prefixed, so no line reader can split them.
 */
export class GitBatch {
  readonly #git: Git;
  readonly #args: string[];
  readonly #queue = new PQueue({ concurrency: 1 });
  #child?: ChildProcessWithoutNullStreams;
  #exitedUnexpectedly = false;

  constructor(git: Git, args: string[]) {
    this.#git = git;
    this.#args = args;
  }

  /** `request` is called only once all earlier requests have been answered. */
  send(request: () => string | Buffer, measure: MeasureResponse): Promise<Buffer> {
    return this.#queue.add(() => this.#exchange(request(), measure));
  }

  /** Ends the process after the pending requests. A later request starts a new one. */
  close(): Promise<void> {
    return this.#queue.add(() => {
      this.#child?.stdin.end();
      this.#child = undefined;
    });
  }

  #start(): ChildProcessWithoutNullStreams {
    const { folder, env } = this.#git;
    const child = spawn("git", this.#args, { cwd: folder, env, detached: process.platform !== "win32" });
    if (this.#exitedUnexpectedly) {
      log.warn({ command: this.#args[0], cwd: folder, childPid: child.pid }, "git plumbing process restarted");
    }
    this.#exitedUnexpectedly = false;
    const forget = () => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#exitedUnexpectedly = true;
    };
    child.stdin.on("error", forget);
    return child.on("exit", forget).on("error", forget);
  }

  #exchange(request: string | Buffer, measure: MeasureResponse): Promise<Buffer> {
    this.#child ??= this.#start();
    const child = this.#child;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let received = 0;
      let stderr = "";
      let length: number | undefined;
      const timer = setTimeout(() => child.kill("SIGKILL"), RESPONSE_LIMIT_MS);
      const finish = () => {
        clearTimeout(timer);
        child.off("close", onClose).stdout.off("data", onData);
        child.stderr.off("data", onStderr);
      };
      const onStderr = (chunk: Buffer) => {
        stderr += chunk;
      };
      const onClose = (code: number | null, signal: string | null) => {
        finish();
        logGitFailure({ command: this.#args[0], cwd: this.#git.folder, code, signal }, stderr);
        reject(new GitFailure(`git ${this.#args[0]} failed: ${stderr.trim()}`));
      };
      const onData = (chunk: Buffer) => {
        chunks.push(chunk);
        received += chunk.length;
        length ??= measure(Buffer.concat(chunks));
        if (length === undefined || received < length) return;
        finish();
        resolve(Buffer.concat(chunks));
      };
      child.on("close", onClose).stdout.on("data", onData);
      child.stderr.on("data", onStderr);
      child.stdin.write(request);
    });
  }
}
