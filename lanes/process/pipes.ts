// Node's "pipes" are sockets, and Linux cannot open a socket by name: `echo x > /dev/stderr` and `cat /dev/stdin` would
// fail under the daemon, though they work in a terminal. So commands get real pipes (FIFOs).
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, constants, mkdtempSync, openSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemPath } from "./shell.ts";

const O_PATH = 0o10000000;
const FIFOS_PER_BATCH = 8;

/** Descriptors of deleted FIFOs. Creating a FIFO costs a process, so each one is reopened as a new pipe many times. */
const idleFifos: number[] = [];

export interface Pipe {
  reader: Socket;
  /** The caller closes this once the child has it. */
  writer: number;
  /** Part of the link target that /proc shows for any process that has the pipe open. */
  name: string;
  /** Allows reuse. Call it only after the last search by `name`, which would otherwise match the pipe's next user. */
  release(): void;
}

export function openPipe(): Pipe {
  const handle = idleFifos.pop() ?? makeFifos();
  const path = `/proc/self/fd/${handle}`;
  const reader = new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
  // A pipe that has not reached end-of-file may still have a writer, so it cannot be reused.
  const release = () => (reader.closed && reader.readableEnded ? idleFifos.push(handle) : closeSync(handle));
  const name = readlinkSync(path).replace(/^.*\/(?=.*\/)| \(deleted\)$/gs, "");
  return { reader, writer: openSync(path, constants.O_WRONLY), name, release };
}

/** Returns the descriptor of a deleted file that contains the text. The caller closes it. */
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
    const paths = Array.from({ length: FIFOS_PER_BATCH }, (_, index) => join(folder, String(index)));
    execFileSync("mkfifo", ["-m", "600", ...paths], { env: { PATH: systemPath() }, stdio: "pipe" });
    idleFifos.push(...paths.slice(1).map((path) => openSync(path, O_PATH)));
    return openSync(join(folder, "0"), O_PATH);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
