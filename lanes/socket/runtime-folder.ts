import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const RUNTIME_PREFIX = "nightmill-run-";
/** The limit on macOS; Linux allows four more. Node cuts a longer path short without a word. */
const SOCKET_PATH_BYTES = 103;
const LONGEST_NAME = `${RUNTIME_PREFIX}XXXXXX/builder-999999`;

/** Makes a private folder for the daemon's sockets, in the temp folder unless that one's path is too long for them. */
export function makeRuntimeFolder(): string {
  const fits = Buffer.byteLength(join(realpathSync(tmpdir()), LONGEST_NAME)) <= SOCKET_PATH_BYTES;
  return mkdtempSync(join(fits || process.platform === "win32" ? tmpdir() : "/tmp", RUNTIME_PREFIX));
}
