import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { shellArgv } from "../../../lanes/process/shell.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A ProcessSpec that runs a shell command in a fresh folder. */
export function createSpec(command, more = {}) {
  const cwd = more.cwd ?? scratchFolder();
  const logFile = join(scratchFolder(), "logs/step.log");
  return {
    argv: shellArgv(command),
    cwd,
    env: { PATH: process.env.PATH },
    logFile,
    limits: { totalMs: 60_000 },
    ...more,
  };
}

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
export const waitForFile = (file) => eventually(() => expect(existsSync(file)).toBe(true));

/** A `sleep` command with a unique duration, by which a test finds its own processes, even in a pid namespace. */
export function trackSleepers() {
  const seconds = `90.${process.pid}${Math.floor(Math.random() * 1e9)}`;
  const pids = () =>
    spawnSync("ps", ["-axo", "pid=,args="], { encoding: "utf8" })
      .stdout.split("\n")
      .filter((line) => line.trim().replace(/^\d+ /, "") === `sleep ${seconds}`)
      .map((line) => Number.parseInt(line, 10));
  onTestFinished(() => {
    for (const pid of pids()) process.kill(pid, "SIGKILL");
  });
  const waitForCount = (count) => eventually(() => expect(pids()).toHaveLength(count));
  return { sleep: `sleep ${seconds}`, pids, waitForCount };
}

/** Runs a command in a session of its own, as the shells of agent CLIs are. macOS has no `setsid`. */
export const inOwnSession = (command) => `perl -MPOSIX -e 'setsid; exec @ARGV' ${command}`;

/** The arguments of a process that stands in for the daemon: see fake-daemon.ts. */
export const daemonArgv = (options) => [
  process.execPath,
  "--import",
  new URL("../../../node_modules/tsx/dist/loader.mjs", import.meta.url).href,
  new URL("fake-daemon.ts", import.meta.url).pathname,
  JSON.stringify(options),
];

export function startDaemon(options, env = process.env) {
  const [program, ...args] = daemonArgv(options);
  const daemon = spawn(program, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => daemon.kill("SIGKILL"));
  let printed = "";
  daemon.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  const result = new Promise((resolve) => daemon.on("close", () => resolve(printed && JSON.parse(printed))));
  return { daemon, result };
}

export const logOf = (spec) => readFileSync(spec.logFile, "utf8");
