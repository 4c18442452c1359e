import { PassThrough, type Readable } from "node:stream";
import { messageOf } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { exitStatusOfError, notStartedResult } from "./exit-status.ts";
import { discardInBackground, type Launched, launch } from "./launch.ts";
import { nextMarker } from "./markers.ts";
import { OutputCapture } from "./output.ts";
import type { ExitStatus, ProcessResult, ProcessSpec } from "./process.ts";
import { killWindowsTree, ProcessTree } from "./process-tree.ts";
import { registerWithReaper, unregisterFromReaper } from "./reaper.ts";
import { Watchdog } from "./watchdog.ts";

const STOP_GRACE_MS = 3000;
const LEFTOVER_GRACE_MS = 200;
/** How long to wait for streams that a surviving process holds open. The command's own output has arrived by then. */
const DRAIN_MS = 50;
const EXIT_WAIT_MS = 500;

/** Runs a process within its limits, and leaves none of its descendants running. Never rejects. */
export async function supervise(spec: ProcessSpec): Promise<ProcessResult> {
  if (spec.signal?.aborted) return notStartedResult({ kind: "stopped" });
  try {
    return await new Supervision(spec).run();
  } catch (error) {
    const exit = exitStatusOfError(error);
    logExit(logFieldsOf(spec), exit, 0);
    return notStartedResult(exit);
  }
}

class Supervision {
  readonly #spec: ProcessSpec;
  readonly #tree: ProcessTree;
  readonly #output: OutputCapture;
  readonly #logFields: LogFields;
  #watchdog: Watchdog | undefined;
  /** A failure to capture output overrides the exit status, even if it is noticed after the exit. */
  #outputFailure: ExitStatus | undefined;
  #interrupt: (exit: ExitStatus) => void = () => {};
  readonly #interrupted = new Promise<ExitStatus>((resolve) => {
    this.#interrupt = resolve;
  });

  constructor(spec: ProcessSpec) {
    this.#spec = spec;
    this.#logFields = logFieldsOf(spec);
    this.#tree = new ProcessTree(nextMarker(spec.spareDescendants ?? false));
    this.#output = new OutputCapture(spec, (exit) => this.#failOutput(exit));
  }

  async run(): Promise<ProcessResult> {
    const startedAt = performance.now();
    const onAbort = (): void => this.#interrupt({ kind: "stopped" });
    this.#spec.signal?.addEventListener("abort", onAbort);
    const exit = await launch(this.#spec, this.#tree)
      .then((launched) => this.#waitForExit(launched))
      .catch(exitStatusOfError);
    this.#spec.signal?.removeEventListener("abort", onAbort);
    const tails = this.#output.close();
    unregisterFromReaper(this.#tree);
    for (const pipe of this.#tree.pipes) pipe.release();
    const interrupted = exit.kind !== "exited" && exit.kind !== "signalled";
    const durationMs = Math.round(performance.now() - startedAt);
    const finalExit = interrupted ? exit : (this.#outputFailure ?? exit);
    logExit(this.#logFields, finalExit, durationMs);
    return { exit: finalExit, ...tails, durationMs };
  }

  async #waitForExit(launched: Launched): Promise<ExitStatus> {
    const { child, exited, stdout, stderr, wrapperStatus } = launched;
    this.#logFields.childPid = child.pid;
    log.info(this.#logFields, "process started");
    const streams = wrapperStatus ? [stdout, stderr, wrapperStatus] : [stdout, stderr];
    const closed = Promise.all(streams.map(waitForClose));
    const protocolOutput = this.#spec.runProtocol && new PassThrough();
    this.#watchdog = new Watchdog(this.#spec, () => this.#sampleTree(), this.#interrupt);
    stdout.on("data", (chunk) => this.#receive("stdout", chunk, protocolOutput)).on("end", () => protocolOutput?.end());
    stderr.on("data", (chunk) => this.#receive("stderr", chunk));
    wrapperStatus?.on("data", (chunk) => this.#spec.wrapper?.onStatus(String(chunk)));
    const protocolDone = protocolOutput && this.#runProtocol(launched, protocolOutput);

    const exit = await Promise.race([exited, this.#interrupted]);
    this.#watchdog.stop();
    if (exit.kind === "timed-out" || exit.kind === "silent") {
      log.warn({ ...this.#logFields, cause: exit.kind, limitMs: exit.limitMs }, "watchdog stopped a process");
    }
    const running = child.exitCode === null && child.signalCode === null;
    const spared = this.#spec.spareDescendants && !running && exit.kind === "exited";
    try {
      if (running) await this.#stop(launched);
      else if (!spared) await this.#tree.terminate(LEFTOVER_GRACE_MS);
      await waitAtMost(DRAIN_MS, closed);
      if (spared) for (const stream of streams) if (!stream.destroyed) discardInBackground(stream);
    } finally {
      for (const stream of [...streams, child.stdin]) stream?.destroy();
      child.unref();
      protocolOutput?.end();
    }
    if (protocolDone) await waitAtMost(EXIT_WAIT_MS, protocolDone);
    return exit;
  }

  async #stop({ child: { pid }, exited }: Launched): Promise<void> {
    if (pid && process.platform === "win32") await killWindowsTree(pid);
    else await this.#tree.terminate(STOP_GRACE_MS, this.#spec.wrapper && pid);
    await waitAtMost(EXIT_WAIT_MS, exited);
  }

  #receive(stream: "stdout" | "stderr", chunk: Buffer, listener?: PassThrough): void {
    try {
      if (this.#output.receive(stream, chunk) && listener?.writable) listener.write(chunk);
      this.#watchdog?.noteProgress();
    } catch (error) {
      this.#failOutput(exitStatusOfError(error));
    }
  }

  #failOutput(exit: ExitStatus): void {
    this.#outputFailure ??= exit;
    this.#interrupt(exit);
  }

  /** Records the descendants while they can still be found through their parents, and returns their total CPU time. */
  #sampleTree(): number {
    if (this.#spec.wrapper && !this.#spec.progress?.cpu) return 0;
    const members = this.#tree.listMembers();
    registerWithReaper(this.#tree);
    return members.reduce((sum, { cpuMs }) => sum + cpuMs, 0);
  }

  async #runProtocol({ child: { stdin }, exited }: Launched, protocolOutput: PassThrough): Promise<void> {
    let code = 0;
    // Cancelling a web stream made from this one destroys it with an error.
    protocolOutput.on("error", () => {});
    try {
      if (stdin) await this.#spec.runProtocol?.(stdin, protocolOutput, (text) => this.#output.logLine(text));
    } catch (error) {
      this.#output.logLine(messageOf(error));
      code = 1;
    }
    // If the process closed its output first, its own exit status is more informative.
    if (protocolOutput.writableEnded) await waitAtMost(EXIT_WAIT_MS, exited);
    stdin?.end();
    this.#interrupt({ kind: "exited", code });
  }
}

/** Arguments and the environment may hold secrets, so they are never logged. `pid` in the log is the daemon's own. */
type LogFields = Pick<ProcessSpec, "program" | "cwd" | "logFile"> & { childPid?: number };

function logFieldsOf({ program, argv, cwd, logFile }: ProcessSpec): LogFields {
  return { program: program ?? argv[0], cwd, logFile };
}

function logExit(fields: LogFields, exit: ExitStatus, durationMs: number): void {
  if (exit.kind === "could-not-run") {
    // When Node rejects an argument or a variable, it quotes the value after "Received".
    log.warn({ ...fields, reason: exit.reason.replace(/ Received .*/s, ""), durationMs }, "process could not run");
  } else {
    log.info({ ...fields, exit, durationMs }, "process exited");
  }
}

function waitForClose(stream: Readable): Promise<void> {
  return new Promise((resolve) => stream.on("error", () => {}).on("close", resolve));
}

/** Waits for `event`, or for the limit plus one event loop iteration, so that a busy daemon reads pending input. */
function waitAtMost(limitMs: number, event: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => setImmediate(resolve), limitMs);
    event.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
