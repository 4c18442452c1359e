import type { ProcessResult, ProcessSpec } from "../process/process.ts";
import type { Rules } from "./rules.ts";

/** One platform's way to enforce the rules. */
export interface Wall {
  run(spec: ProcessSpec, rules: Rules): Promise<ProcessResult>;
  /** What the owner can do when it does not start. */
  remedy(): string;
}

export const OR_TURN_OFF =
  "To run builders and gates with your own rights instead, write `sandbox: off` in nightmill.yaml.";
