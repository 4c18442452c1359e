import type { Readable, Writable } from "node:stream";

export interface ProcessSpec {
  argv: string[];
  cwd: string;
  /** The whole environment. */
  env: Record<string, string | undefined>;
  input?: string;
  /** Both output streams are appended here; its folder is made. */
  logFile: string;
  /** Time that the machine spends suspended counts for neither. */
  limits: { totalMs: number; silenceMs?: number };
  /** What counts as progress beside output. While `excused` holds, neither limit runs. */
  progress?: { folder?: string; cpu?: boolean; excused?: () => boolean };
  signal?: AbortSignal;
  /** Called with each line of standard output; what it returns is logged in its place, and `undefined` logs nothing. */
  onLine?: (line: string) => string | undefined;
  /** The same, for standard error. */
  onErrorLine?: (line: string) => string | undefined;
  /** For a protocol on standard input and output. The process is ended once this settles: as 0, or 1 if it throws. */
  talk?: (stdin: Writable, stdout: Readable, log: (text: string) => void) => Promise<void>;
  /** For deploys: what the command started outlives its own exit, and the daemon. A stop still ends everything. */
  spareDescendants?: boolean;
  /** `argv` is a wrapper that takes everything inside down when it ends, and reports on descriptor 3. */
  wrapper?: { onReport: (text: string) => void };
}

export type ExitStatus =
  | { kind: "exited"; code: number }
  | { kind: "signalled"; signal: string }
  | { kind: "timed-out"; limitMs: number }
  | { kind: "silent"; limitMs: number }
  | { kind: "output-limit" }
  /** Through `signal`. */
  | { kind: "stopped" }
  /** The machine's fault: the program, the sandbox or the log could not be started or written. */
  | { kind: "could-not-run"; reason: string };

export interface ProcessResult {
  exit: ExitStatus;
  /** The last few kilobytes of what was logged, and of each stream alone. */
  tail: string;
  stdoutTail: string;
  stderrTail: string;
  durationMs: number;
}

/** What a confined process may reach beyond the defaults; `cwd` is writable unless it is in `readable`. */
export interface Access {
  writable?: string[];
  /** Visible and read-only, even inside a hidden or a writable folder. */
  readable?: string[];
  /** Read-only where they would be hidden, and otherwise left as they are. */
  visible?: string[];
  hidden?: string[];
  /** Names of the owner's variables to pass on, beside the allow-list. */
  passEnv?: string[];
  /** Folders put first on the PATH, and made readable. */
  path?: string[];
}

export interface ConfinedSpec extends Omit<ProcessSpec, "env" | "spareDescendants" | "wrapper"> {
  /** Added to the allow-listed environment. */
  env?: Record<string, string>;
  access?: Access;
}

/** Runs code that a model wrote, or may have changed. With `sandbox: off` only the environment is narrowed. */
export interface Sandbox {
  confines: boolean;
  run(spec: ConfinedSpec): Promise<ProcessResult>;
}
