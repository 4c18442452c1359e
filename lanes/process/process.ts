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
  progress?: { folder?: string; cpu?: boolean; excused?: () => boolean; onProgress?: () => void };
  signal?: AbortSignal;
  /** Called with each line of standard output; what it returns is logged in place of the line. */
  onLine?: (line: string) => string | undefined;
  /** For a protocol on standard input and output. The process is ended once this settles. */
  talk?: (stdin: Writable, stdout: Readable, log: (text: string) => void) => Promise<void>;
}

export type Ending =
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
  ending: Ending;
  /** The last few kilobytes of what was logged, and of each stream alone. */
  tail: string;
  stdoutTail: string;
  stderrTail: string;
  durationMs: number;
}

/** What a confined process may reach beyond the defaults; `cwd` is always writable. */
export interface Access {
  writable?: string[];
  /** Visible and read-only, even inside a hidden or a writable folder. */
  readable?: string[];
  hidden?: string[];
  /** Names of the owner's variables to pass on, beside the allow-list. */
  passEnv?: string[];
  /** Folders put first on the PATH, and made readable. */
  path?: string[];
}

export interface ConfinedSpec extends Omit<ProcessSpec, "env"> {
  /** Added to the allow-listed environment. */
  env?: Record<string, string>;
  access?: Access;
}

/** Runs code that a model wrote, or may have changed. With `sandbox: off` only the environment is narrowed. */
export interface Sandbox {
  confines: boolean;
  run(spec: ConfinedSpec): Promise<ProcessResult>;
}
