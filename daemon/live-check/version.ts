import { realpathSync, statSync } from "node:fs";
import { digest } from "../../common/digest.ts";
import type { Agent } from "../../config/config.ts";
import type { CheckContext } from "../../lanes/agents/check.ts";
import { checkAgent } from "../../lanes/agents/index.ts";
import { findProgram } from "../../lanes/agents/program.ts";

/** Text that changes when the agent is upgraded. A program that cannot be asked for its version is known by its files. */
export async function readAgentVersion(agent: Agent, context: CheckContext): Promise<string> {
  const stated = (await checkAgent(agent, context)).find(({ topic }) => topic === "version")?.detail.split(" ")[0];
  const stamp = (file: string) => {
    const { size, mtimeMs } = statSync(file);
    return [realpathSync(file), size, mtimeMs];
  };
  return stated ?? digest(findProgram(agent, context.checkout).access.readable?.map(stamp));
}
