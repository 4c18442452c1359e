import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Paths } from "../../config/paths.ts";
import { type Reply, send, socketPath, tryConnect } from "../../lanes/socket/client.ts";
import type { Request } from "./requests.ts";

export interface Address {
  pid: number;
  socket: string;
}

const addressFile = ({ state }: Paths): string => join(state, "daemon.json");

/** Writes down where the daemon will listen, and returns that path. */
export function publishAddress(paths: Paths, runtimeFolder: string): string {
  const socket = socketPath(runtimeFolder, "control");
  writeFileSync(`${addressFile(paths)}.next`, JSON.stringify({ pid: process.pid, socket }));
  renameSync(`${addressFile(paths)}.next`, addressFile(paths));
  return socket;
}

export const removeAddress = (paths: Paths): void => rmSync(addressFile(paths), { force: true });

/** It may be that of a daemon that was killed. */
export function readAddress(paths: Paths): Address | undefined {
  const text = readTextOrEmpty(addressFile(paths));
  return text ? JSON.parse(text) : undefined;
}

/** The pid of the daemon, if one is up. */
export async function daemonPid(paths: Paths): Promise<number | undefined> {
  const address = readAddress(paths);
  const socket = await tryConnect(address?.socket);
  socket?.destroy();
  return socket && address?.pid;
}

/** Nothing if no daemon is listening. */
export const sendToDaemon = (paths: Paths, request: Request): Promise<Reply | undefined> =>
  send(readAddress(paths)?.socket, request);
