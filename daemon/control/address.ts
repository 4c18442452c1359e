import { renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Paths } from "../../config/paths.ts";
import { dial } from "../../lanes/socket/socket.ts";

export interface Address {
  pid: number;
  socket: string;
}

const addressFile = ({ state }: Paths): string => join(state, "daemon.json");

export const socketPath = (runtimeFolder: string, name: string): string =>
  process.platform === "win32" ? `\\\\.\\pipe\\${basename(runtimeFolder)}-${name}` : join(runtimeFolder, name);

/** Says where the daemon will listen, and returns that. */
export function announce(paths: Paths, runtimeFolder: string): string {
  const socket = socketPath(runtimeFolder, "control");
  writeFileSync(`${addressFile(paths)}.next`, JSON.stringify({ pid: process.pid, socket }));
  renameSync(`${addressFile(paths)}.next`, addressFile(paths));
  return socket;
}

export const withdraw = (paths: Paths): void => rmSync(addressFile(paths), { force: true });

/** It may be that of a daemon that was killed. */
export function readAddress(paths: Paths): Address | undefined {
  const text = readTextOrEmpty(addressFile(paths));
  return text ? JSON.parse(text) : undefined;
}

/** The pid of the daemon, if one is up. */
export async function daemonPid(paths: Paths): Promise<number | undefined> {
  const address = readAddress(paths);
  const socket = await dial(address?.socket);
  socket?.destroy();
  return socket && address?.pid;
}
