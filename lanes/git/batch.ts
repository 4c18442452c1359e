import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import PQueue from "p-queue";
import { type Git, GitFailure } from "./git.ts";

/** Given the start of an answer, its whole length, or nothing while that is not known yet. */
type Measure = (start: Buffer) => number | undefined;

export const toLineEnd: Measure = (start) => start.indexOf("\n") + 1 || undefined;

const ANSWER_LIMIT_MS = 120_000;

/** A git command kept running to answer requests in turn: an answer takes 0.1 ms, where a spawn takes 3. */
export class GitBatch {
  readonly #git: Git;
  readonly #args: string[];
  readonly #turns = new PQueue({ concurrency: 1 });
  #child?: ChildProcessWithoutNullStreams;

  constructor(git: Git, args: string[]) {
    this.#git = git;
    this.#args = args;
  }

  /** `request` is called when its turn comes. */
  ask(request: () => string | Buffer, measure: Measure): Promise<Buffer> {
    return this.#turns.add(() => this.#exchange(request(), measure));
  }

  /** Ends the process after the requests made so far; a later one starts another. */
  close(): Promise<void> {
    return this.#turns.add(() => {
      this.#child?.stdin.end();
      this.#child = undefined;
    });
  }

  #start(): ChildProcessWithoutNullStreams {
    const { folder, env } = this.#git;
    const child = spawn("git", this.#args, { cwd: folder, env, detached: process.platform !== "win32" });
    const forget = () => {
      if (this.#child === child) this.#child = undefined;
    };
    child.stdin.on("error", forget);
    return child.on("exit", forget).on("error", forget);
  }

  #exchange(request: string | Buffer, measure: Measure): Promise<Buffer> {
    this.#child ??= this.#start();
    const child = this.#child;
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let [received, complaint] = [0, ""];
      let length: number | undefined;
      const timer = setTimeout(() => child.kill("SIGKILL"), ANSWER_LIMIT_MS);
      const finish = () => {
        clearTimeout(timer);
        child.off("close", onClose).stdout.off("data", onData);
        child.stderr.off("data", onComplaint);
      };
      const onComplaint = (chunk: Buffer) => {
        complaint += chunk;
      };
      const onClose = () => {
        finish();
        reject(new GitFailure(`git ${this.#args[0]} failed: ${complaint.trim()}`));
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
      child.stderr.on("data", onComplaint);
      child.stdin.write(request);
    });
  }
}
