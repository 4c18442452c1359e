import { PassThrough, type Readable } from "node:stream";
import { messageOf } from "../../common/errors.ts";
import { faultOf, unstarted } from "./exit-status.ts";
import { endWindowsTree, Family } from "./family.ts";
import { keepOpen, type Launched, launch } from "./launch.ts";
import { nextMark } from "./marks.ts";
import { Output } from "./output.ts";
import type { ExitStatus, ProcessResult, ProcessSpec } from "./process.ts";
import { guard, release } from "./reaper.ts";
import { Watchdog } from "./watchdog.ts";

const STOP_GRACE_MS = 3000;
const LEFTOVER_GRACE_MS = 200;
/** For streams that something out of reach holds open. What the command itself wrote is in the pipe by then. */
const DRAIN_MS = 50;
const HANG_UP_MS = 500;

/** Runs a process within its limits, and leaves none of its descendants. Never rejects. */
export async function supervise(spec: ProcessSpec): Promise<ProcessResult> {
  if (spec.signal?.aborted) return unstarted({ kind: "stopped" });
  try {
    return await new Supervision(spec).run();
  } catch (error) {
    return unstarted(faultOf(error));
  }
}

class Supervision {
  readonly #spec: ProcessSpec;
  readonly #family: Family;
  readonly #output: Output;
  #watchdog: Watchdog | undefined;
  /** Output that was lost overrules an exit, even if that is noticed after it. */
  #lostOutput: ExitStatus | undefined;
  #interrupt: (exit: ExitStatus) => void = () => {};
  readonly #interrupted = new Promise<ExitStatus>((resolve) => {
    this.#interrupt = resolve;
  });

  constructor(spec: ProcessSpec) {
    this.#spec = spec;
    this.#family = new Family(nextMark(spec.spareDescendants ?? false));
    this.#output = new Output(spec, (exit) => this.#loseOutput(exit));
  }

  async run(): Promise<ProcessResult> {
    const began = performance.now();
    const onAbort = (): void => this.#interrupt({ kind: "stopped" });
    this.#spec.signal?.addEventListener("abort", onAbort);
    const exit = await launch(this.#spec, this.#family)
      .then((launched) => this.#follow(launched))
      .catch(faultOf);
    this.#spec.signal?.removeEventListener("abort", onAbort);
    const tails = this.#output.close();
    release(this.#family);
    for (const pipe of this.#family.pipes) pipe.giveBack();
    const cutShort = exit.kind !== "exited" && exit.kind !== "signalled";
    const durationMs = Math.round(performance.now() - began);
    return { exit: cutShort ? exit : (this.#lostOutput ?? exit), ...tails, durationMs };
  }

  async #follow(launched: Launched): Promise<ExitStatus> {
    const { child, exited, stdout, stderr, report } = launched;
    const streams = report ? [stdout, stderr, report] : [stdout, stderr];
    const closed = Promise.all(streams.map(closing));
    const heard = this.#spec.talk && new PassThrough();
    this.#watchdog = new Watchdog(this.#spec, () => this.#survey(), this.#interrupt);
    stdout.on("data", (chunk) => this.#receive("stdout", chunk, heard)).on("end", () => heard?.end());
    stderr.on("data", (chunk) => this.#receive("stderr", chunk));
    report?.on("data", (chunk) => this.#spec.wrapper?.onReport(String(chunk)));
    const talked = heard && this.#talk(launched, heard);

    const exit = await Promise.race([exited, this.#interrupted]);
    this.#watchdog.stop();
    const running = child.exitCode === null && child.signalCode === null;
    const spared = this.#spec.spareDescendants && !running && exit.kind === "exited";
    try {
      if (running) await this.#stop(launched);
      else if (!spared) await this.#family.end(LEFTOVER_GRACE_MS);
      await within(DRAIN_MS, closed);
      if (spared) for (const stream of streams) if (!stream.destroyed) keepOpen(stream);
    } finally {
      for (const stream of [...streams, child.stdin]) stream?.destroy();
      child.unref();
      heard?.end();
    }
    if (talked) await within(HANG_UP_MS, talked);
    return exit;
  }

  async #stop({ child: { pid }, exited }: Launched): Promise<void> {
    if (pid && process.platform === "win32") await endWindowsTree(pid);
    else await this.#family.end(STOP_GRACE_MS, this.#spec.wrapper && pid);
    await within(HANG_UP_MS, exited);
  }

  #receive(stream: "stdout" | "stderr", chunk: Buffer, listener?: PassThrough): void {
    try {
      if (this.#output.receive(stream, chunk) && listener?.writable) listener.write(chunk);
      this.#watchdog?.noteProgress();
    } catch (error) {
      this.#loseOutput(faultOf(error));
    }
  }

  #loseOutput(exit: ExitStatus): void {
    this.#lostOutput ??= exit;
    this.#interrupt(exit);
  }

  /** Notes the descendants while their parents still lead to them, and gives their CPU time. */
  #survey(): number {
    if (this.#spec.wrapper && !this.#spec.progress?.cpu) return 0;
    const members = this.#family.members();
    guard(this.#family);
    return members.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
  }

  async #talk({ child: { stdin }, exited }: Launched, heard: PassThrough): Promise<void> {
    let code = 0;
    // Cancelling a web stream made from this one destroys it with an error.
    heard.on("error", () => {});
    try {
      if (stdin) await this.#spec.talk?.(stdin, heard, (text) => this.#output.logLine(text));
    } catch (error) {
      this.#output.logLine(messageOf(error));
      code = 1;
    }
    // If it was the process that hung up, its own exit says more.
    if (heard.writableEnded) await within(HANG_UP_MS, exited);
    stdin?.end();
    this.#interrupt({ kind: "exited", code });
  }
}

function closing(stream: Readable): Promise<void> {
  return new Promise((resolve) => stream.on("error", () => {}).on("close", resolve));
}

/** Waits for `event`, or for the limit and one more round of input, which a busy daemon may not have read yet. */
function within(limitMs: number, event: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => setImmediate(resolve), limitMs);
    event.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
