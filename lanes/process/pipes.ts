// Node's "pipes" are sockets, and Linux cannot open a socket by name: `echo x > /dev/stderr` and
// `cat /dev/stdin` would fail under the daemon, though they work in a terminal. So a command gets the real thing.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, mkdtempSync, openSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemPath } from "./shell.ts";

const O_PATH = 0o10000000;
const BATCH = 8;

/** Handles of deleted FIFOs. Making one takes a process, but each can be opened as a fresh pipe again and again. */
const idle: number[] = [];

export interface Pipe {
  reader: Socket;
  /** The caller closes this once the child has it. */
  writer: number;
  /** Part of what /proc shows for whoever holds it. */
  name: string;
  /** Call once nothing is looked for by `name` any more: the next step to get this pipe would be taken for a stray. */
  giveBack(): void;
}

export function openPipe(): Pipe {
  const handle = idle.pop() ?? makeFifos();
  const path = `/proc/self/fd/${handle}`;
  const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  // Short of its end, someone may still write to it.
  const giveBack = () => (reader.closed && reader.readableEnded ? idle.push(handle) : closeSync(handle));
  const name = readlinkSync(path).replace(/^.*\/(?=.*\/)| \(deleted\)$/gs, "");
  return { reader, writer: openSync(path, constants.O_WRONLY), name, giveBack };
}

/** A deleted file that holds the text. The caller closes it. */
export function openInput(text: string): number {
  const path = join(tmpdir(), `nightmill-input-${randomUUID()}`);
  try {
    writeFileSync(path, text, { flag: "wx", mode: 0o600 });
    return openSync(path, "r");
  } finally {
    rmSync(path, { force: true });
  }
}

function makeFifos(): number {
  const folder = mkdtempSync(join(tmpdir(), "nightmill-pipes-"));
  try {
    const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
    execFileSync("mkfifo", ["-m", "600", ...paths], { env: { PATH: systemPath() }, stdio: "pipe" });
    idle.push(...paths.slice(1).map((path) => openSync(path, O_PATH)));
    return openSync(join(folder, "0"), O_PATH);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
