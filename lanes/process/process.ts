import type { Readable, Writable } from "node:stream";

export interface ProcessSpec {
  argv: string[];
  /** The program to name in the daemon's log, when `argv` starts with a sandbox program instead. */
  program?: string;
  cwd: string;
  /** The whole environment. */
  env: Record<string, string | undefined>;
  input?: string;
  /** Both output streams are appended to this file. Its folder is created if needed. */
  logFile: string;
  /** Time that the machine spends suspended counts towards neither limit. */
  limits: { totalMs: number; silenceMs?: number };
  /** What counts as progress besides output. Both limits are paused while `isPaused` returns true. */
  progress?: {
    folder?: string;
    cpu?: boolean;
    isPaused?: () => boolean;
    /** Asked at each tick of the watchdog whether what it saw since the last one is progress. */
    judge?: (seen: { output: boolean; cpu: boolean }) => boolean;
  };
  signal?: AbortSignal;
  /** Called with each line of standard output; what it returns is logged in its place, and `undefined` logs nothing. */
  onLine?: (line: string) => string | undefined;
  /** The same, for standard error. */
  onErrorLine?: (line: string) => string | undefined;
  /**
   * Speaks a protocol over standard input and output. When the promise settles, the process is stopped and counts as
   * having exited with 0, or with 1 if the promise rejected.
   */
  runProtocol?: (stdin: Writable, stdout: Readable, log: (text: string) => void) => Promise<void>;
  /** For deploys: processes that the command started outlive it and the daemon. Aborting still kills them all. */
  spareDescendants?: boolean;
  /** Set if `argv` is a wrapper that kills everything inside it on exit, and writes its status to descriptor 3. */
  wrapper?: { onStatus: (text: string) => void };
}

export type ExitStatus =
  | { kind: "exited"; code: number }
  | { kind: "signalled"; signal: string }
  | { kind: "timed-out"; limitMs: number }
  | { kind: "silent"; limitMs: number }
  | { kind: "output-limit" }
  /** Aborted through `ProcessSpec.signal`. */
  | { kind: "stopped" }
  /** An infrastructure error: the program or the sandbox could not start, or the log could not be written. */
  | { kind: "could-not-run"; reason: string };

export interface ProcessResult {
  exit: ExitStatus;
  /** The last few kilobytes of what was logged, without escape codes, and of each stream alone. */
  tail: string;
  stdoutTail: string;
  stderrTail: string;
  durationMs: number;
  /** Set if the command never ran because this service did not start. The rest is then that service's result. */
  failedService?: { name: string; log: string };
}

/** A network namespace with a loopback of its own. */
export interface Loopback {
  /** A process that is in it. */
  pid: number;
  /** What /etc/resolv.conf must say there, if the machine's own would not work. */
  resolver?: string;
}

/** What a sandboxed process may access beyond the defaults. `cwd` is writable unless it is in `readable`. */
export interface Access {
  writable?: string[];
  /** Visible and read-only, even inside a hidden or a writable folder. */
  readable?: string[];
  /** Made read-only if they would otherwise be hidden. A writable path stays writable. */
  visible?: string[];
  hidden?: string[];
  /** Names of the owner's environment variables to pass on, in addition to the allow-list. */
  passEnv?: string[];
  /** Folders put first on the PATH, and made readable. */
  path?: string[];
}

export interface SandboxedSpec extends Omit<ProcessSpec, "env" | "program" | "spareDescendants" | "wrapper"> {
  /** Added to the allow-listed environment. */
  env?: Record<string, string>;
  access?: Access;
  /** Without one, the command shares the machine's loopback. */
  loopback?: Loopback;
  /** Without pasta, this still gives it a loopback of its own, but no way to the outside. */
  isOffline?: boolean;
  /** More text that may name a port on this machine which the command needs, such as an agent's own command line. */
  addresses?: string[];
  /** If the daemon runs as root, the command sees itself as another user. */
  asOrdinaryUser?: boolean;
  /** In a workspace, run it without starting the services. Their ports still do not lead to the machine. */
  withoutServices?: boolean;
}

/** Runs code that a model wrote or may have changed. With `sandbox: off`, it only filters the environment. */
export interface Sandbox {
  confines: boolean;
  run(spec: SandboxedSpec): Promise<ProcessResult>;
}
