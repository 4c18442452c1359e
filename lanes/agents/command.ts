import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import { lackedProgram } from "../process/exit-status.ts";
import type { Adapter, Call } from "./agent.ts";
import { runQuestion, wholeQuestion } from "./question.ts";
import { type Launch, type Reader, runAgent } from "./run.ts";
import type { Watch } from "./watch.ts";

const OUT_OF_QUOTA = 75;
/** How much of the end of the output is kept as the agent's message. */
const MESSAGE_CHARACTERS = 1_000_000;

/** Any program: the prompt on standard input, the outcome in the exit code. */
export const command: Adapter = {
  build: (call) => runAgent(call, { ...launch(call, "builder", call.prompt), cwd: call.cwd }),
  ask: (call) => runQuestion(call, launch(call, call.role, wholeQuestion(call))),
  leaks: () => ["Whatever the program itself loads: Nightmill cannot switch off its tools or instruction files."],
};

function launch({ task, attempt }: Call, role: string, input: string): Omit<Launch, "cwd"> {
  const env = { NIGHTMILL_ROLE: role, NIGHTMILL_TASK: task, NIGHTMILL_ATTEMPT: String(attempt) };
  return { args: [], input, env, reader };
}

function reader(watch: Watch): Reader {
  let output = "";
  return {
    line(line) {
      output += `${line}\n`;
      if (output.length > 2 * MESSAGE_CHARACTERS) output = output.slice(-MESSAGE_CHARACTERS);
      return watch.printable(line);
    },
    end({ exit }) {
      watch.text = output.slice(-MESSAGE_CHARACTERS).trim();
      watch.engaged = output !== "" || !lackedProgram(exit);
      if (exit.kind !== "exited") return;
      if (exit.code === 0) watch.verdict = { kind: "finished" };
      if (exit.code === OUT_OF_QUOTA) watch.verdict = outOfQuota(watch.text.slice(watch.text.lastIndexOf("\n") + 1));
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
