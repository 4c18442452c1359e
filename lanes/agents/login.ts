import type { Agent } from "../../config/config.ts";
import type { CliSetup, Login } from "./agent.ts";

/** The credential that a run will use: a key that `env` names, or else the one that the CLI has stored. */
export function findLogin(agent: Agent, { keys, storedLogin }: CliSetup): Login | undefined {
  const key = Object.keys(keys).find((name) => agent.env.includes(name) && process.env[name]);
  return key ? { source: key, metered: keys[key] } : storedLogin();
}
