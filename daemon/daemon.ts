import { rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { Failure, messageOf } from "../common/errors.ts";
import { log } from "../common/log.ts";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import { refuseUnsupported } from "../lanes/git/unsupported.ts";
import type { Reply } from "../lanes/socket/client.ts";
import { makeRuntimeFolder, RUNTIME_PREFIX } from "../lanes/socket/runtime-folder.ts";
import { serve } from "../lanes/socket/server.ts";
import { isCorruption } from "../ledger/database.ts";
import { Ledger } from "../ledger/ledger.ts";
import { publishAddress, readAddress, removeAddress } from "./control/address.ts";
import { handleRequest } from "./control/handle.ts";
import { type Request, requestSchema } from "./control/requests.ts";
import { onStopSignal } from "./host/signals.ts";
import { takeLock } from "./lock.ts";
import { logEvent, openLogFile } from "./log-file.ts";
import { Loop, type LoopOptions } from "./loop.ts";
import type { Step } from "./plan/step.ts";
import type { Facts } from "./plan/world.ts";
import { openRepository } from "./repository.ts";

/** What an observer may read of the daemon. */
export interface DaemonView {
  paths: Paths;
  ledger: Pick<Ledger, "listen" | "latest" | "factory">;
  facts(): Facts<Ledger>;
  runningSteps(): Step[];
}

/** Called before anything is recorded. The function that it resolves with is called once everything has stopped. */
export type Observer = (daemon: DaemonView) => Promise<() => Promise<void> | void>;

export interface DaemonOptions extends LoopOptions {
  paths: Paths;
  config: Config;
  program: string;
  observers?: Observer[];
  /** Called once the daemon is up. */
  onStart?: (daemon: { handle(request: Request): Promise<Reply>; drain(reason: string): void }) => void;
}

export class AlreadyRunning extends Failure {}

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
  const cleanups: (() => unknown)[] = [unlock];
  try {
    await runLocked(options, cleanups);
  } catch (error) {
    log.error({ err: error }, "daemon failed");
    if (!isCorruption(error)) throw error;
    // It runs after the ledger is closed, and before the lock is released.
    cleanups.splice(1, 0, () => Ledger.replace(paths.ledger, messageOf(error)).close());
    throw new Failure(`The ledger is corrupt (${messageOf(error)}), and was set aside. Start Nightmill again.`);
  } finally {
    for (const cleanUp of cleanups.reverse()) await cleanUp();
  }
}

async function runLocked(options: DaemonOptions, cleanups: (() => unknown)[]): Promise<void> {
  const { paths, config, program, mode } = options;
  openLogFile(paths.logs);
  const ledger = Ledger.open(paths.ledger);
  cleanups.push(() => ledger.close());
  ledger.listen(logEvent);
  const leftOver = dirname(readAddress(paths)?.socket ?? "");
  if (basename(leftOver).startsWith(RUNTIME_PREFIX)) rmSync(leftOver, { recursive: true, force: true });
  const runtimeFolder = makeRuntimeFolder();
  cleanups.push(() => rmSync(runtimeFolder, { recursive: true, force: true }));
  const socket = publishAddress(paths, runtimeFolder);
  cleanups.push(() => removeAddress(paths));

  const halted = new AbortController();
  const repository = await openRepository({ paths, config, ledger, runtimeFolder, program, halted: halted.signal });
  const { trunk, clone } = repository;
  cleanups.push(() => clone.objects.close());
  cleanups.push(() => repository.workspaces.close());
  const loop = new Loop(repository, options, halted);
  const facts = () => ({ ...repository.facts(), records: ledger });
  for (const observe of options.observers ?? [])
    cleanups.push(await observe({ paths, ledger, facts, runningSteps: () => loop.steps.all }));

  const { pid } = process;
  const { lanes } = facts().host;
  log.info({ mode, lanes, node: process.version, gates: config.gates.map(({ name }) => name) }, "daemon starting");
  if (mode === "command") ledger.append({ kind: "errand.started", pid });
  else ledger.append({ kind: "daemon.started", pid, lanes, sandboxed: repository.sandbox.confines });
  let reason = "it could not start";
  if (mode === "night") cleanups.push(() => ledger.tryAppend({ kind: "daemon.stopped", reason }));

  await trunk.sync();
  if (trunk.head) await refuseUnsupported(clone, trunk.head);
  await repository.backlog.refresh();
  cleanups.push(onStopSignal(() => loop.halt("it was interrupted")));
  const handle = (request: Request, disconnected?: AbortSignal) =>
    handleRequest(repository, loop, request, AbortSignal.any([halted.signal, ...(disconnected ? [disconnected] : [])]));
  cleanups.push(await serve(socket, requestSchema, handle));
  options.onStart?.({ handle, drain: (why) => loop.drain(why) });
  reason = "of an error";
  reason = await loop.run();
}
