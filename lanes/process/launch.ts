import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import { Readable } from "node:stream";
import { markerVariables } from "./markers.ts";
import { openInput, openPipe } from "./pipes.ts";
import type { ExitStatus, ProcessSpec } from "./process.ts";
import type { ProcessTree } from "./process-tree.ts";
import { registerWithReaper } from "./reaper.ts";
import { isCmdArgv, systemPath } from "./shell.ts";

export interface Launched {
  child: ChildProcess;
  exited: Promise<ExitStatus>;
  stdout: Readable;
  stderr: Readable;
  wrapperStatus: Readable | undefined;
}

/** Starts the process as the root of `tree`, in its own session, so that Ctrl-C in the terminal does not reach it. */
export async function launch(spec: ProcessSpec, tree: ProcessTree): Promise<Launched> {
  const [program = "", ...args] = spec.argv;
  const linux = process.platform === "linux";
  const { pipes } = tree;
  let input: number | "pipe" | "ignore" = spec.runProtocol || spec.input !== undefined ? "pipe" : "ignore";
  let child: ChildProcess;
  try {
    if (linux && !spec.runProtocol && spec.input !== undefined) input = openInput(spec.input);
    while (linux && pipes.length < 2) pipes.push(openPipe());
    registerWithReaper(tree);
    child = spawn(program, args, {
      cwd: spec.cwd,
      env: { ...spec.env, ...markerVariables(tree.marker) },
      stdio: [input, pipes[0]?.writer ?? "pipe", pipes[1]?.writer ?? "pipe", spec.wrapper ? "pipe" : "ignore"],
      detached: process.platform !== "win32",
      windowsHide: true,
      windowsVerbatimArguments: isCmdArgv(spec.argv),
    });
    if (child.pid === undefined) throw explainSpawnError((await once(child, "error"))[0], spec);
  } catch (error) {
    for (const { reader } of pipes) reader.resume();
    throw error;
  } finally {
    for (const { writer } of pipes) closeSync(writer);
    if (typeof input === "number") closeSync(input);
  }
  tree.setRoot(child.pid);
  registerWithReaper(tree);

  const exited = new Promise<ExitStatus>((resolve) => {
    child.on("exit", (code, signal) =>
      resolve(signal ? { kind: "signalled", signal } : { kind: "exited", code: code ?? 1 }),
    );
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {});
  if (!spec.runProtocol) child.stdin?.end(spec.input);
  const stdout = pipes[0]?.reader ?? child.stdout;
  const stderr = pipes[1]?.reader ?? child.stderr;
  if (!stdout || !stderr) throw new Error(`${program} was started without its output streams`);
  return {
    child,
    exited,
    stdout,
    stderr,
    wrapperStatus: child.stdio[3] instanceof Readable ? child.stdio[3] : undefined,
  };
}

/** Hands a stream to a `cat` that outlives the daemon, because a closed pipe would kill whoever still writes to it. */
export function discardInBackground(stream: Readable): void {
  const cat = spawn("cat", {
    cwd: "/",
    env: { PATH: systemPath() },
    stdio: [stream, "ignore", "ignore"],
    detached: true,
  });
  cat.on("error", () => {}).unref();
}

function explainSpawnError(error: NodeJS.ErrnoException, { argv, cwd }: ProcessSpec): Error {
  if (error.code === "EACCES") return new Error(`${argv[0]} is not executable`);
  if (error.code !== "ENOENT") return error;
  return new Error(existsSync(cwd) ? `${argv[0]} was not found` : `its folder ${cwd} does not exist`);
}
