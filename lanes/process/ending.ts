import prettyMs from "pretty-ms";
import { messageOf } from "../../config/user-error.ts";
import { OUTPUT_LIMIT_MB } from "./output.ts";
import type { Ending, ProcessResult } from "./process.ts";

export const succeeded = (ending: Ending): boolean => ending.kind === "exited" && ending.code === 0;

/** Completes a sentence that begins with the command's name. */
export function describeEnding(ending: Ending): string {
  switch (ending.kind) {
    case "exited":
      return `exited with ${ending.code}`;
    case "signalled":
      return `was killed by ${ending.signal}`;
    case "timed-out":
      return `ran past its limit of ${prettyMs(ending.limitMs)}`;
    case "silent":
      return `made no progress for ${prettyMs(ending.limitMs)}`;
    case "output-limit":
      return `printed more than the limit of ${OUTPUT_LIMIT_MB} MB`;
    case "stopped":
      return "was stopped";
    case "could-not-run":
      return `could not run: ${ending.reason}`;
  }
}

export const faultOf = (error: unknown): Ending => ({ kind: "could-not-run", reason: messageOf(error) });

/** The result of a process that never began. */
export function unstarted(ending: Ending): ProcessResult {
  return { ending, tail: "", stdoutTail: "", stderrTail: "", durationMs: 0 };
}

/** The shell's exit codes for a program that is not executable, and for one that is not there. */
export const lackedProgram = (ending: Ending): boolean => ending.kind === "exited" && [126, 127].includes(ending.code);
