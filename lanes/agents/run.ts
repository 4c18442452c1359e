import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Access, ProcessResult, SandboxedSpec } from "../process/process.ts";
import type { AdapterResult, AgentCall } from "./agent.ts";
import { outcomeOf } from "./outcome.ts";
import { findProgram } from "./program.ts";
import { RunRecorder } from "./recorder.ts";

/** Goes before a prompt, because a leading `/` would be taken for a command. */
export const PROMPT_PREFIX = "From Nightmill:\n\n";

export interface LaunchSpec extends Pick<SandboxedSpec, "cwd" | "input" | "env" | "access"> {
  args: string[];
  /** Creates the parser for this run's output. */
  createParser(recorder: RunRecorder, cwd: string): OutputParser;
}

export interface OutputParser extends Pick<SandboxedSpec, "runProtocol"> {
  /** Takes a line of standard output. It may return text to log instead of the recorder's pending lines. */
  parseLine?(line: string): string | undefined;
  /** Completes the recorder's usage and outcome after the process has exited. */
  finish?(result: ProcessResult): void | Promise<void>;
}

/** Runs an agent's program once in the sandbox. */
export async function runAgent(
  call: AgentCall,
  { args, createParser, env, access, ...spec }: LaunchSpec,
): Promise<AdapterResult> {
  const { agent, logFile, limits, progress } = call;
  const program = findProgram(agent, call.checkout);
  const recorder = new RunRecorder(call);
  const { parseLine, runProtocol, finish } = createParser(recorder, spec.cwd);
  const result = await call.sandbox.run({
    ...spec,
    argv: program.argv(args),
    env: { ...env, ...call.env },
    access: mergeAccess(call.access, access, { ...program.access, passEnv: agent.env }),
    addresses: [agent.command ?? ""],
    logFile,
    limits,
    progress,
    signal: AbortSignal.any([recorder.abortController.signal, ...(call.signal ? [call.signal] : [])]),
    onLine: parseLine && ((text) => parseLine(text) ?? recorder.takeLogLines()),
    onErrorLine: (text) => recorder.sanitize(text),
    runProtocol,
  });
  recorder.recordMessage();
  await finish?.(result);

  const outcome = outcomeOf(result, recorder);
  const { answer, usage, quota, session, responded } = recorder;
  return {
    outcome: "reason" in outcome ? { ...outcome, reason: recorder.sanitize(outcome.reason).slice(0, 1000) } : outcome,
    text: recorder.maskSecrets(recorder.text),
    model: recorder.model ?? agent.model,
    durationMs: result.durationMs,
    answer,
    usage,
    quota,
    session,
    responded,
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

export async function withEmptyFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "nightmill-agent-")));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
