import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { shellArgv } from "../../../lanes/process/shell.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** A step that runs a shell command in a fresh folder. */
export function step(command, more = {}) {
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
export const appears = (file) => eventually(() => expect(existsSync(file)).toBe(true));

/** A length of sleep that tells one test's sleepers from all others, inside a pid namespace too. */
export function sleepers() {
  const seconds = `90.${process.pid}${Math.floor(Math.random() * 1e9)}`;
  const pids = () =>
    spawnSync("ps", ["-axo", "pid=,args="], { encoding: "utf8" })
      .stdout.split("\n")
      .filter((line) => line.trim().replace(/^\d+ /, "") === `sleep ${seconds}`)
      .map((line) => Number.parseInt(line, 10));
  onTestFinished(() => {
    for (const pid of pids()) process.kill(pid, "SIGKILL");
  });
  const reach = (count) => eventually(() => expect(pids()).toHaveLength(count));
  return { sleep: `sleep ${seconds}`, pids, reach };
}

/** Runs a command in a session of its own, as the shells of agent CLIs are. macOS has no `setsid`. */
export const inOwnSession = (command) => `perl -MPOSIX -e 'setsid; exec @ARGV' ${command}`;

/** The arguments of a process that stands for the daemon: see daemon.ts. */
export const daemonArgv = (orders) => [
  process.execPath,
  "--import",
  new URL("../../../node_modules/tsx/dist/loader.mjs", import.meta.url).href,
  new URL("daemon.ts", import.meta.url).pathname,
  JSON.stringify(orders),
];

export function startDaemon(orders, env = process.env) {
  const [program, ...args] = daemonArgv(orders);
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
