import type { AgentOutcome } from "../../ledger/events/agent-run.ts";
import type { Access, ProcessResult, SandboxedSpec } from "../process/process.ts";
import type { AdapterResult, AgentCall } from "./agent.ts";
import { noteUncapped } from "./billing.ts";
import { listPassedVariables } from "./gateways.ts";
import { outcomeOf } from "./outcome.ts";
import { findProgram } from "./program.ts";
import { RunRecorder } from "./recorder.ts";

/** Goes before a prompt, because a leading `/` would be taken for a command. */
export const PROMPT_PREFIX = "From Nightmill:\n\n";

/** Short enough to see a response before the quickest tool has run, and the next request goes out. */
const FOLLOW_EVERY_MS = 20;

export interface LaunchSpec extends Pick<SandboxedSpec, "cwd" | "input" | "env" | "access"> {
  args: string[];
  /** Creates a `readFiles` for a parser that has none. */
  follow?(recorder: RunRecorder): () => void;
  /** Creates the parser for this run's output. */
  createParser(recorder: RunRecorder, cwd: string): OutputParser;
}

export interface OutputParser extends Pick<SandboxedSpec, "runProtocol"> {
  /** Takes a line of standard output. It may return text to log instead of the recorder's pending lines. */
  parseLine?(line: string): string | undefined;
  /** Reads what the CLI has added to its own files. It is called all through the run. */
  readFiles?(): void;
  /** Completes the recorder's usage and outcome after the process has exited. */
  finish?(result: ProcessResult): void | Promise<void>;
}

/** Runs an agent's program once in the sandbox. */
export async function runAgent(
  call: AgentCall,
  { args, createParser, follow, env, access, ...spec }: LaunchSpec,
): Promise<AdapterResult> {
  const { agent, logFile, limits, progress } = call;
  const program = findProgram(agent, call.checkout);
  const recorder = new RunRecorder(call);
  const { parseLine, runProtocol, finish, readFiles: read = follow?.(recorder) } = createParser(recorder, spec.cwd);
  const readFiles = read && withoutErrors(read, recorder);
  const following = readFiles && setInterval(readFiles, FOLLOW_EVERY_MS);
  const running = call.sandbox.run({
    ...spec,
    argv: program.argv(args),
    env: { ...env, ...call.env },
    access: mergeAccess(call.access, access, { ...program.access, passEnv: listPassedVariables(agent) }),
    addresses: [agent.command ?? ""],
    logFile,
    limits,
    progress: { ...progress, cpu: agent.cli !== "command", judge: (seen) => recorder.hasProgressed(seen) },
    signal: AbortSignal.any([recorder.abortController.signal, ...(call.signal ? [call.signal] : [])]),
    onLine: parseLine && ((text) => parseLine(text) ?? recorder.takeLogLines()),
    onErrorLine: (text) => recorder.sanitize(text),
    runProtocol,
  });
  const result = await running.finally(() => clearInterval(following));
  recorder.recordMessage();
  readFiles?.();
  await finish?.(result);

  const outcome = outcomeOf(result, recorder);
  const usage = recorder.meter.complete(recorder.usage);
  noteUncapped(agent, recorder.meter.unpricedModel, outcome.kind === "finished" && usage.costUsd === undefined);
  const { answer, quota, responded } = recorder;
  return {
    outcome: "reason" in outcome ? { ...outcome, reason: recorder.sanitize(outcome.reason).slice(0, 1000) } : outcome,
    text: recorder.maskSecrets(recorder.text),
    model: recorder.model ?? agent.model,
    durationMs: result.durationMs,
    answer,
    usage,
    quota,
    session: recorder.isWorthResuming || outcome.kind === "finished" ? recorder.session : undefined,
    responded,
  };
}

/** The result for an agent that was not started, and so has cost nothing. */
export function notStarted(outcome: AgentOutcome): AdapterResult {
  return { outcome, text: "", usage: { costUsd: 0 }, durationMs: 0, responded: false };
}

/** The agent can write its own files, so whatever is in them must not end the daemon. */
function withoutErrors(read: () => void, recorder: RunRecorder): () => void {
  return () => {
    try {
      read();
    } catch (error) {
      recorder.abortRun({ kind: "unavailable", reason: `Its usage could not be read: ${error}`, mayBeTask: true });
    }
  };
}

/** Parses one JSON event per line. Any other line, or an event of an unexpected shape, is logged and skipped. */
export function parseJsonLines<Event>(recorder: RunRecorder, read: (event: Event) => void): OutputParser["parseLine"] {
  return (line) => {
    try {
      read(JSON.parse(line));
    } catch {
      if (line.trim()) recorder.recordNotice(line);
    }
    return undefined;
  };
}

export function mergeAccess(...all: (Access | undefined)[]): Access {
  const joined = (key: keyof Access): string[] => all.flatMap((access) => access?.[key] ?? []);
  return {
    writable: joined("writable"),
    readable: joined("readable"),
    visible: joined("visible"),
    hidden: joined("hidden"),
    passEnv: joined("passEnv"),
    path: joined("path"),
  };
}
