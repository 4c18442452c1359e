import type { Agent } from "../../config/config.ts";
import type { CliSetup, Login } from "./agent.ts";

/** The credential that a run will use: a key that `env` names, or else the one that the CLI has stored. */
export function findLogin(agent: Agent, { credentialVariables, findStoredLogin }: CliSetup): Login | undefined {
  const key = Object.keys(credentialVariables).find((name) => agent.env.includes(name) && process.env[name]);
  return key ? { source: key, metered: credentialVariables[key] } : findStoredLogin();
}
