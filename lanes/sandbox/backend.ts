import type { ProcessResult, ProcessSpec, SandboxedSpec } from "../process/process.ts";
import type { MountRules } from "./mount-rules.ts";

/** One platform's way to enforce mount rules. */
export interface SandboxBackend {
  name: string;
  run(
    spec: ProcessSpec & Pick<SandboxedSpec, "loopback" | "isOffline" | "asOrdinaryUser">,
    rules: MountRules,
  ): Promise<ProcessResult>;
  /** What the owner can do when the sandbox does not start. */
  suggestFix(): string;
}

export const SANDBOX_OFF_HINT =
  "To run builders and gates with your own permissions instead, write `sandbox: off` in nightmill.yaml.";
