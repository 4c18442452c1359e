import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Logger, pino } from "pino";
import { Failure, messageOf } from "../common/errors.ts";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { dailyLog } from "../config/paths.ts";
import { writeShim } from "../lanes/executor/builder-socket.ts";
import { refuseUnsupported } from "../lanes/git/unsupported.ts";
import { serve } from "../lanes/socket/socket.ts";
import { isCorruption } from "../ledger/database.ts";
import { Ledger } from "../ledger/ledger.ts";
import { announce, readAddress, withdraw } from "./control/address.ts";
import { answer } from "./control/answer.ts";
import { Factory } from "./factory.ts";
import { takeLock } from "./lock.ts";
import { Loop, type LoopOptions } from "./loop.ts";

export interface Daemon {
  factory: Factory;
  loop: Loop;
  log: Logger;
}

/** Called before anything is recorded. What it returns is called once all has stopped. */
export type Watcher = (factory: Factory, log: Logger) => Promise<() => Promise<void> | void>;

export interface DaemonOptions extends LoopOptions {
  paths: Paths;
  config: Config;
  program: string;
  mode: "night" | "errands";
  watchers?: Watcher[];
  /** Called once the daemon is up. */
  onStart?: (daemon: Daemon) => void;
}

export class AlreadyRunning extends Failure {}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const RUNTIME_PREFIX = "nightmill-run-";

/** Runs the repository's one daemon until it ends. */
export async function runDaemon(options: DaemonOptions): Promise<void> {
  const { paths } = options;
  const unlock = takeLock(paths);
  if (!unlock) {
    const pid = readAddress(paths)?.pid;
    throw new AlreadyRunning(
      `Nightmill is already running for this repository${pid ? ` (pid ${pid})` : ""}. See \`nightmill status\`, or end it with \`nightmill stop\`.`,
    );
  }
  const undo: (() => unknown)[] = [unlock];
  let corruption: unknown;
  try {
    await operate(options, undo);
  } catch (error) {
    if (!isCorruption(error)) throw error;
    corruption = error;
    undo.splice(1, 0, () => Ledger.replace(paths.ledger, messageOf(error)).close());
  } finally {
    for (const step of undo.reverse()) await step();
  }
  if (corruption)
    throw new Failure(`The ledger is corrupt (${messageOf(corruption)}), and was set aside. Start Nightmill again.`);
}

async function operate(options: DaemonOptions, undo: (() => unknown)[]): Promise<void> {
  const { paths, config, program, mode } = options;
  const ledger = Ledger.open(paths.ledger);
  undo.push(() => ledger.close());
  const leftOver = dirname(readAddress(paths)?.socket ?? "");
  if (basename(leftOver).startsWith(RUNTIME_PREFIX)) rmSync(leftOver, { recursive: true, force: true });
  const runtimeFolder = mkdtempSync(join(tmpdir(), RUNTIME_PREFIX));
  undo.push(() => rmSync(runtimeFolder, { recursive: true, force: true }));
  const socket = announce(paths, runtimeFolder);
  undo.push(() => withdraw(paths));

  const factory = await Factory.open({ paths, config, ledger, runtimeFolder, program, mode });
  undo.push(() => factory.clone.objects.close());
  writeShim(factory);
  const log = openLog(paths);
  for (const watch of options.watchers ?? []) undo.push(await watch(factory, log));
  const { pid } = process;
  const started = { kind: "daemon.started" as const, pid, lanes: config.lanes, sandboxed: factory.sandbox.confines };
  ledger.append(mode === "night" ? started : { kind: "errand.started", pid });
  log.info({ mode, lanes: config.lanes }, "started");
  let reason = "it could not start";
  undo.push(() => {
    if (mode === "night") ledger.tryAppend({ kind: "daemon.stopped", reason });
    log.info({ reason }, "stopped");
  });

  await factory.trunk.sync();
  if (factory.trunk.head) await refuseUnsupported(factory.clone, factory.trunk.head);
  await factory.queueFiles.refresh();
  const daemon = { factory, log, loop: new Loop(factory, options, log) };
  const interrupt = () => daemon.loop.halt("it was interrupted");
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  undo.push(() => STOP_SIGNALS.map((signal) => process.off(signal, interrupt)));
  undo.push(await serve(socket, (request, signal) => answer(daemon, request, signal)));
  options.onStart?.(daemon);
  reason = "of a fault";
  reason = await daemon.loop.ended;
}

function openLog({ logs }: Paths): Logger {
  const dest = dailyLog(logs, "daemon");
  // The ledger is the record; a log that cannot be written must not stop the night.
  const destination = pino.destination({ dest, sync: true, maxLength: 2 ** 20 }).on("error", () => {});
  return pino({ level: "debug", base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, destination);
}
