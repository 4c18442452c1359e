import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { findPaths } from "../../../config/paths.ts";
import { shellArgv } from "../../../lanes/process/shell.ts";
import { openSandbox } from "../../../lanes/sandbox/sandbox.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

/** A made-up machine: a home with the given files, a checkout, a state folder with one worktree. */
export function createMachine(homeFiles = {}) {
  const root = scratchFolder();
  const home = join(root, "home");
  writeFiles(home, { "project/.git/HEAD": "", "project/.env": "SECRET", ...homeFiles });
  for (const name of Object.keys(process.env)) {
    if (/^(XDG_|NPM_CONFIG_|NIGHTMILL_HOME|GIT_CONFIG|(CARGO|GRADLE_USER)_HOME)/i.test(name))
      vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HOME", home);
  vi.stubEnv("NIGHTMILL_HOME", join(home, "state"));
  onTestFinished(() => vi.unstubAllEnvs());
  const paths = findPaths(join(home, "project"));
  const cwd = join(paths.trees, "1");
  const runtimeFolder = join(root, "run");
  for (const folder of [cwd, runtimeFolder]) mkdirSync(folder, { recursive: true });

  const options = (settings = {}) => ({
    settings: settings === "off" ? settings : { writable: [], hide: [], env: [], ...settings },
    paths,
    runtimeFolder,
  });
  const spec = (command, more = {}) => ({
    argv: shellArgv(command),
    cwd,
    logFile: join(paths.logs, "step.log"),
    limits: { totalMs: 60_000 },
    ...more,
  });
  const open = async (settings = {}) => {
    const sandbox = await openSandbox(options(settings));
    const run = (command, more = {}) => sandbox.run(spec(command, more));
    /** The files for which a command on "$path" succeeds. */
    const passing = async (command, files, more) => {
      const script = `for path; do (${command}) >/dev/null 2>&1 && echo "$path"; done`;
      const { stdoutTail } = await run("", { ...more, argv: ["/bin/sh", "-c", `cd; ${script}`, "sh", ...files] });
      return stdoutTail.split("\n").filter(Boolean);
    };
    return {
      sandbox,
      run,
      readable: (files, more = {}) => passing('grep -q . "$path"', files, more),
      writable: (files, more = {}) => passing('echo x >> "$path"', files, more),
    };
  };
  return { root, home, paths, cwd, runtimeFolder, options, spec, open };
}

/** A Unix socket that greets, and the command that prints its greeting. */
export async function startGreetingSocket(path) {
  mkdirSync(dirname(path), { recursive: true });
  const server = createServer((socket) => socket.end("hello"));
  await new Promise((resolve) => server.listen(path, resolve));
  onTestFinished(() => server.close());
  return `node -e 'net.connect("${path}").on("error", () => {}).pipe(process.stdout)'`;
}
