import { messageOf, UserError } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { secretsOfVariables } from "../../common/secret-values.ts";
import { addSecrets } from "../../common/secrets.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { exitStatusOfError, notStartedResult } from "../process/exit-status.ts";
import type { ProcessResult, Sandbox, SandboxedSpec } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import { SANDBOX_OFF_HINT } from "./backend.ts";
import { openBubblewrap } from "./bubblewrap.ts";
import { narrowEnvironment } from "./environment.ts";
import { SandboxPolicy } from "./policy.ts";
import { probeSandbox } from "./probe.ts";
import { openSeatbelt } from "./seatbelt.ts";

export interface SandboxOptions {
  settings: Config["sandbox"];
  paths: Paths;
  /** Holds the control sockets. */
  runtimeFolder: string;
}

/** Throws a UserError that names the fix, unless the sandbox is off or passes its probe. */
export async function openSandbox({ settings, paths, runtimeFolder }: SandboxOptions): Promise<Sandbox> {
  if (settings === "off") {
    log.info({ backend: "off" }, "sandbox opened");
    return { confines: false, run: (spec) => supervise({ ...spec, env: narrowEnvironment(spec, []) }) };
  }
  if (process.platform !== "linux" && process.platform !== "darwin") {
    throw new UserError(`There is no sandbox on ${process.platform}; on Windows, WSL2 has one. ${SANDBOX_OFF_HINT}`);
  }
  addSecrets(secretsOfVariables(settings.env));
  const policy = new SandboxPolicy({ settings, paths, runtimeFolder });
  const backend = process.platform === "linux" ? openBubblewrap(policy) : openSeatbelt();
  const run = async (spec: SandboxedSpec): Promise<ProcessResult> => {
    try {
      const env = narrowEnvironment(spec, settings.env);
      return await backend.run({ ...spec, program: spec.argv[0], env }, policy.buildRules(spec));
    } catch (error) {
      log.warn({ cwd: spec.cwd, logFile: spec.logFile, reason: messageOf(error) }, "sandbox could not be prepared");
      return notStartedResult(exitStatusOfError(error));
    }
  };
  const sandbox = { confines: true, run };
  await probeSandbox(sandbox, backend, policy.folder, paths.checkout);
  log.info({ backend: backend.name }, "sandbox opened");
  return sandbox;
}
