import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import { isMissingProgram } from "../process/exit-status.ts";
import type { Adapter, AgentCall } from "./agent.ts";
import { askAgent, buildAskPrompt } from "./ask.ts";
import type { RunRecorder } from "./recorder.ts";
import { type LaunchSpec, type OutputParser, runAgent } from "./run.ts";

const OUT_OF_QUOTA = 75;
/** How much of the end of the output is kept as the agent's message. */
const MESSAGE_CHARACTERS = 1_000_000;

/** Runs any program. It gets the prompt on standard input, and its exit code gives the outcome. */
export const command: Adapter = {
  build: (call) => runAgent(call, { ...buildLaunchSpec(call, "builder", call.prompt), cwd: call.cwd }),
  ask: (call) => askAgent(call, buildLaunchSpec(call, call.role, buildAskPrompt(call))),
  listIsolationGaps: () => [
    "Whatever the program itself loads: Nightmill cannot switch off its tools or instruction files.",
  ],
};

function buildLaunchSpec({ task, attempt }: AgentCall, role: string, input: string): Omit<LaunchSpec, "cwd"> {
  const env = { NIGHTMILL_ROLE: role, NIGHTMILL_TASK: task, NIGHTMILL_ATTEMPT: String(attempt) };
  return { args: [], input, env, createParser };
}

function createParser(recorder: RunRecorder): OutputParser {
  let output = "";
  return {
    parseLine(line) {
      output += `${line}\n`;
      if (output.length > 2 * MESSAGE_CHARACTERS) output = output.slice(-MESSAGE_CHARACTERS);
      return recorder.sanitize(line);
    },
    finish({ exit }) {
      recorder.text = output.slice(-MESSAGE_CHARACTERS).trim();
      recorder.responded = output !== "" || !isMissingProgram(exit);
      if (exit.kind !== "exited") return;
      if (exit.code === 0) recorder.reportedOutcome = { kind: "finished" };
      if (exit.code === OUT_OF_QUOTA)
        recorder.reportedOutcome = outOfQuota(recorder.text.slice(recorder.text.lastIndexOf("\n") + 1));
    },
  };
}

function outOfQuota(lastLine: string): AgentOutcome {
  const outcome = { kind: "out-of-quota", reason: `The agent is out of quota (exit ${OUT_OF_QUOTA})` } as const;
  try {
    return { ...outcome, resetsAt: Date.parse(JSON.parse(lastLine).resetsAt) || undefined };
  } catch {
    return outcome;
  }
}
