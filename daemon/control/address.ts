import { renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Places } from "../../config/places.ts";
import { textIfThere } from "../../config/text-file.ts";
import { dial } from "./socket.ts";

export interface Address {
  pid: number;
  socket: string;
}

const addressFile = ({ state }: Places): string => join(state, "daemon.json");

export const socketPath = (runtimeFolder: string, name: string): string =>
  process.platform === "win32" ? `\\\\.\\pipe\\${basename(runtimeFolder)}-${name}` : join(runtimeFolder, name);

/** Says where the daemon will listen, and returns that. */
export function announce(places: Places, runtimeFolder: string): string {
  const socket = socketPath(runtimeFolder, "control");
  writeFileSync(`${addressFile(places)}.next`, JSON.stringify({ pid: process.pid, socket }));
  renameSync(`${addressFile(places)}.next`, addressFile(places));
  return socket;
}

export const withdraw = (places: Places): void => rmSync(addressFile(places), { force: true });

/** It may be that of a daemon that was killed. */
export function readAddress(places: Places): Address | undefined {
  const text = textIfThere(addressFile(places));
  return text ? JSON.parse(text) : undefined;
}

/** The pid of the daemon, if one is up. */
export async function daemonPid(places: Places): Promise<number | undefined> {
  const address = readAddress(places);
  const socket = await dial(address?.socket);
  socket?.destroy();
  return socket && address?.pid;
}
