// What the two forms of `nightmill plan` share. The daemon makes their calls, so that they are recorded.
import { Failure } from "../../common/errors.ts";
import { dollars } from "../../common/format.ts";
import type { Answer } from "../../lanes/agents/answer.ts";
import { newLogFile } from "../../lanes/log-files.ts";
import type { Usage } from "../../ledger/events/agent-run.ts";
import { agentWait } from "../host/quota.ts";
import type { Facts } from "../plan/world.ts";
import { askReadOnly, type CallNeeds, COMMAND_ID, type Question } from "./call.ts";

export interface CommandNeeds extends CallNeeds {
  facts(): Facts;
}

/** The agent and the cap that the owner was told of. */
export interface Terms {
  agent: string;
  capUsd: number;
}

export interface CallMade {
  agent: string;
  usage: Usage;
  log: string;
}

/** Records the call, and throws if it did not finish. */
export async function askForCommand(
  needs: CommandNeeds,
  { agent: name, capUsd }: Terms,
  question: Pick<Question, "prompt" | "material" | "commit" | "attempt">,
  signal: AbortSignal,
): Promise<Answer & { made: CallMade }> {
  const { config, host, now } = needs.facts();
  const agent = config.agents[name];
  if (!agent) throw new Failure(`The running daemon has no agent "${name}". Run: nightmill reload`);
  const wait = agentWait(agent, host, now);
  if (wait) throw new Failure([wait.reason, wait.next].filter(Boolean).join(". "));
  const log = newLogFile(needs.paths.logs, { task: COMMAND_ID }, question.prompt.role);
  const { call, ...answered } = await askReadOnly(needs, { ...question, agent, allowanceUsd: capUsd, log }, signal);
  needs.ledger.append(call);
  const { outcome, inputTokens, cachedTokens, outputTokens, costUsd, estimated, metered } = call;
  if (outcome.kind === "stopped")
    throw new Failure(`${name} was stopped${signal.aborted ? "" : ` at its cap of ${dollars(capUsd)}`} (log: ${log})`);
  if (outcome.kind !== "finished") throw new Failure(`${name} gave no answer: ${outcome.reason} (log: ${log})`);
  const usage = { inputTokens, cachedTokens, outputTokens, costUsd, estimated, metered };
  return { ...answered, made: { agent: name, usage, log } };
}
