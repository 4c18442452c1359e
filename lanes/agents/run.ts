import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Access, ConfinedSpec, ProcessResult } from "../process/process.ts";
import type { Call, Run } from "./agent.ts";
import { outcomeOf } from "./outcome.ts";
import { findProgram } from "./program.ts";
import { Watch } from "./watch.ts";

/** Goes before a prompt, because a leading `/` would be taken for a command. */
export const OPENING = "From Nightmill:\n\n";

export interface Launch extends Pick<ConfinedSpec, "cwd" | "input" | "env" | "access"> {
  args: string[];
  /** Makes the reader of this run's output. */
  reader(watch: Watch, cwd: string): Reader;
}

export interface Reader extends Pick<ConfinedSpec, "talk"> {
  /** Takes a line of standard output, and may return what to log beside the watch's own lines. */
  line?(line: string): string | undefined;
  /** Draws the last conclusions, once the process is gone. */
  end?(result: ProcessResult): void | Promise<void>;
}

/** Runs an agent's program once in the sandbox. */
export async function runAgent(call: Call, { args, reader, env, access, ...spec }: Launch): Promise<Run> {
  const { agent, logFile, limits, progress } = call;
  const program = findProgram(agent, call.checkout);
  const watch = new Watch(call);
  const { line, talk, end } = reader(watch, spec.cwd);
  const result = await call.sandbox.run({
    ...spec,
    argv: program.argv(args),
    env: { ...env, ...call.env },
    access: joinAccess(call.access, access, { ...program.access, passEnv: agent.env }),
    logFile,
    limits,
    progress,
    signal: AbortSignal.any([watch.cutShort.signal, ...(call.signal ? [call.signal] : [])]),
    onLine: line && ((text) => line(text) ?? watch.drain()),
    onErrorLine: (text) => watch.printable(text),
    talk,
  });
  watch.said();
  await end?.(result);

  const outcome = outcomeOf(result, watch);
  const { answer, usage, quota, session, engaged } = watch;
  return {
    outcome: "reason" in outcome ? { ...outcome, reason: watch.printable(outcome.reason).slice(0, 1000) } : outcome,
    text: watch.masked(watch.text),
    model: watch.model ?? agent.model,
    durationMs: result.durationMs,
    answer,
    usage,
    quota,
    session,
    engaged,
  };
}

/** Reads one JSON event a line. Anything else, an event of an unforeseen shape included, is logged and passed over. */
export function jsonLines<Event>(watch: Watch, read: (event: Event) => void): Reader["line"] {
  return (line) => {
    try {
      read(JSON.parse(line));
    } catch {
      if (line.trim()) watch.noted(line);
    }
    return undefined;
  };
}

export function joinAccess(...all: (Access | undefined)[]): Access {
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
