import { UserError } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { faultOf, unstarted } from "../process/exit-status.ts";
import type { ConfinedSpec, ProcessResult, Sandbox } from "../process/process.ts";
import { supervise } from "../process/supervise.ts";
import { openBubblewrap } from "./bubblewrap.ts";
import { narrowEnvironment } from "./environment.ts";
import { Policy } from "./policy.ts";
import { probe } from "./probe.ts";
import { seatbelt } from "./seatbelt.ts";
import { OR_TURN_OFF } from "./wall.ts";

export interface SandboxOptions {
  settings: Config["sandbox"];
  paths: Paths;
  /** Holds the control sockets. */
  runtimeFolder: string;
}

/** Throws a UserError that names the fix unless the sandbox is off, or proven to hold. */
export async function openSandbox({ settings, paths, runtimeFolder }: SandboxOptions): Promise<Sandbox> {
  if (settings === "off") {
    return { confines: false, run: (spec) => supervise({ ...spec, env: narrowEnvironment(spec, []) }) };
  }
  if (process.platform !== "linux" && process.platform !== "darwin") {
    throw new UserError(`There is no sandbox on ${process.platform}; on Windows, WSL2 has one. ${OR_TURN_OFF}`);
  }
  const policy = new Policy({ settings, paths, runtimeFolder });
  const wall = process.platform === "linux" ? openBubblewrap(policy) : seatbelt;
  const run = async (spec: ConfinedSpec): Promise<ProcessResult> => {
    try {
      return await wall.run({ ...spec, env: narrowEnvironment(spec, settings.env) }, policy.rulesFor(spec));
    } catch (error) {
      return unstarted(faultOf(error));
    }
  };
  const sandbox = { confines: true, run };
  await probe(sandbox, wall, policy.folder, paths.checkout);
  return sandbox;
}
