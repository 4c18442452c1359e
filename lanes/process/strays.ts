import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import { Family } from "./family.ts";
import { DAEMON_MARK } from "./marks.ts";

const GRACE_MS = 500;

/**
 * Ends what the last daemon of this state folder left running, in case its reaper died with it.
 * Call it with the daemon's lock held, before the first step.
 */
export async function sweepStrays(state: string): Promise<void> {
  const file = join(state, "process-mark");
  const last = readTextOrEmpty(file);
  if (last === DAEMON_MARK) return;
  // A torn mark would match strangers.
  if (/^[0-9a-f]{16}$/.test(last)) await new Family(`${last}.`).end(GRACE_MS);
  makePrivateFolder(state);
  writeFileSync(file, DAEMON_MARK);
}
