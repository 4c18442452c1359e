import prettyMs from "pretty-ms";
import { messageOf } from "../../common/errors.ts";
import { OUTPUT_LIMIT_MB } from "./output.ts";
import type { ExitStatus, ProcessResult } from "./process.ts";

export const succeeded = (exit: ExitStatus): boolean => exit.kind === "exited" && exit.code === 0;

/** Completes a sentence that begins with the command's name. */
export function describeExit(exit: ExitStatus): string {
  switch (exit.kind) {
    case "exited":
      return `exited with ${exit.code}`;
    case "signalled":
      return `was killed by ${exit.signal}`;
    case "timed-out":
      return `ran past its limit of ${prettyMs(exit.limitMs)}`;
    case "silent":
      return `made no progress for ${prettyMs(exit.limitMs)}`;
    case "output-limit":
      return `printed more than the limit of ${OUTPUT_LIMIT_MB} MB`;
    case "stopped":
      return "was stopped";
    case "could-not-run":
      return `could not run: ${exit.reason}`;
  }
}

export const exitStatusOfError = (error: unknown): ExitStatus => ({ kind: "could-not-run", reason: messageOf(error) });

/** The result of a process that never started. */
export function notStartedResult(exit: ExitStatus): ProcessResult {
  return { exit, tail: "", stdoutTail: "", stderrTail: "", durationMs: 0 };
}

/** Whether the shell exited with 126 (the program is not executable) or 127 (it was not found). */
export const isMissingProgram = (exit: ExitStatus): boolean => exit.kind === "exited" && [126, 127].includes(exit.code);
