import { homedir } from "node:os";
import { join } from "node:path";
import type { Agent } from "../../config/config.ts";
import type { Access } from "../process/process.ts";
import type { AgentCall, CliSetup, Login } from "./agent.ts";

/** The credential that a run will use: a provider in the CLI's settings, a key that `env` names, or a stored login. */
export function findLogin(agent: Agent, { credentialVariables, findStoredLogin }: CliSetup): Login | undefined {
  const stored = findStoredLogin(agent);
  if (stored?.isProvider) return stored;
  const variables = namedVariables(agent);
  const key = Object.keys(credentialVariables).find((name) => isSet(variables[name]));
  return key ? { source: key, metered: credentialVariables[key] } : stored;
}

export const isSet = (value: string | undefined): boolean => !/^(|0|false)$/i.test(value ?? "");

/** The variables that the agent's `env` names, with their values. */
export const namedVariables = ({ env }: Agent): Record<string, string | undefined> =>
  Object.fromEntries(env.map((name) => [name, process.env[name]]));

/** Whether a login in the system's keyring is out of this run's reach. */
export const isKeyringClosed = ({ sandbox }: Pick<AgentCall, "sandbox">): boolean =>
  // On Linux the keyring answers on the session bus, through which a process could leave the sandbox.
  sandbox.confines && process.platform === "linux";

/** What a CLI needs to read a login from the system's keyring, and to renew it there. */
export function keyringAccess(login: Login | undefined, call: Pick<AgentCall, "sandbox">): Access {
  if (!login?.inKeyring || isKeyringClosed(call)) return {};
  return process.platform === "darwin"
    ? { writable: [join(homedir(), "Library/Keychains")] }
    : { passEnv: ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"] };
}
