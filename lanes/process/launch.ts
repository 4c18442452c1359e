import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { Readable } from "node:stream";
import type { Family } from "./family.ts";
import { markVariables } from "./marks.ts";
import { openInput, openPipe } from "./pipes.ts";
import type { ExitStatus, ProcessSpec } from "./process.ts";
import { guard } from "./reaper.ts";
import { isCmdArgv, systemPath } from "./shell.ts";

export interface Launched {
  child: ChildProcess;
  exited: Promise<ExitStatus>;
  stdout: Readable;
  stderr: Readable;
  report: Readable | undefined;
}

/** Starts the process as the first of `family`, in a session of its own, which the terminal's Ctrl-C does not reach. */
export async function launch(spec: ProcessSpec, family: Family): Promise<Launched> {
  const [program = "", ...args] = spec.argv;
  const linux = process.platform === "linux";
  const { pipes } = family;
  let input: number | "pipe" | "ignore" = spec.talk || spec.input !== undefined ? "pipe" : "ignore";
  let child: ChildProcess;
  try {
    if (linux && !spec.talk && spec.input !== undefined) input = openInput(spec.input);
    while (linux && pipes.length < 2) pipes.push(openPipe());
    guard(family);
    child = spawn(program, args, {
      cwd: spec.cwd,
      env: { ...spec.env, ...markVariables(family.mark) },
      stdio: [input, pipes[0]?.writer ?? "pipe", pipes[1]?.writer ?? "pipe", spec.wrapper ? "pipe" : "ignore"],
      detached: process.platform !== "win32",
      windowsHide: true,
      windowsVerbatimArguments: isCmdArgv(spec.argv),
    });
    if (child.pid === undefined) throw explain((await once(child, "error"))[0], spec);
  } catch (error) {
    for (const { reader } of pipes) reader.resume();
    throw error;
  } finally {
    for (const { writer } of pipes) closeSync(writer);
    if (typeof input === "number") closeSync(input);
  }
  family.beginWith(child.pid);
  guard(family);

  const exited = new Promise<ExitStatus>((resolve) => {
    child.on("exit", (code, signal) =>
      resolve(signal ? { kind: "signalled", signal } : { kind: "exited", code: code ?? 1 }),
    );
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {});
  if (!spec.talk) child.stdin?.end(spec.input);
  const [stdout, stderr] = [pipes[0]?.reader ?? child.stdout, pipes[1]?.reader ?? child.stderr];
  if (!stdout || !stderr) throw new Error(`${program} was started without its output streams`);
  return { child, exited, stdout, stderr, report: child.stdio[3] instanceof Readable ? child.stdio[3] : undefined };
}

/** Keeps reading a stream for whoever still writes to it, even past the daemon's end: a closed pipe would kill them. */
export function keepOpen(stream: Readable): void {
  const sink = spawn("cat", {
    cwd: "/",
    env: { PATH: systemPath() },
    stdio: [stream, "ignore", "ignore"],
    detached: true,
  });
  sink.on("error", () => {}).unref();
}

function explain(error: NodeJS.ErrnoException, { argv, cwd }: ProcessSpec): Error {
  if (error.code === "EACCES") return new Error(`${argv[0]} is not executable`);
  if (error.code !== "ENOENT") return error;
  return new Error(existsSync(cwd) ? `${argv[0]} was not found` : `its folder ${cwd} does not exist`);
}
