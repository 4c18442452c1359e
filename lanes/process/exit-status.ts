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

export const faultOf = (error: unknown): ExitStatus => ({ kind: "could-not-run", reason: messageOf(error) });

/** The result of a process that never began. */
export function unstarted(exit: ExitStatus): ProcessResult {
  return { exit, tail: "", stdoutTail: "", stderrTail: "", durationMs: 0 };
}

/** The shell's exit codes for a program that is not executable, and for one that is not there. */
export const lackedProgram = (exit: ExitStatus): boolean => exit.kind === "exited" && [126, 127].includes(exit.code);
