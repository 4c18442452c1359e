import type { Config } from "../../config/config.ts";
import type { Places } from "../../config/places.ts";
import { UserError } from "../../config/user-error.ts";
import { faultOf, unstarted } from "../process/ending.ts";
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
  places: Places;
  /** Holds the control sockets. */
  runtimeFolder: string;
}

/** Throws a UserError that names the fix unless the sandbox is off, or proven to hold. */
export async function openSandbox({ settings, places, runtimeFolder }: SandboxOptions): Promise<Sandbox> {
  if (settings === "off") {
    return { confines: false, run: (spec) => supervise({ ...spec, env: narrowEnvironment(spec, []) }) };
  }
  if (process.platform !== "linux" && process.platform !== "darwin") {
    throw new UserError(`There is no sandbox on ${process.platform}; on Windows, WSL2 has one. ${OR_TURN_OFF}`);
  }
  const policy = new Policy({ settings, places, runtimeFolder });
  const wall = process.platform === "linux" ? openBubblewrap(policy) : seatbelt;
  const run = async (spec: ConfinedSpec): Promise<ProcessResult> => {
    try {
      return await wall.run({ ...spec, env: narrowEnvironment(spec, settings.env) }, policy.rulesFor(spec));
    } catch (error) {
      return unstarted(faultOf(error));
    }
  };
  const sandbox = { confines: true, run };
  await probe(sandbox, wall, policy.folder, places.checkout);
  return sandbox;
}
