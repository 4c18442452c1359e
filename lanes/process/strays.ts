import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { log } from "../../common/log.ts";
import { readTextOrEmpty } from "../../common/text-file.ts";
import { makePrivateFolder } from "../../config/paths.ts";
import { DAEMON_MARKER } from "./markers.ts";
import { ProcessTree } from "./process-tree.ts";

const GRACE_MS = 500;

/**
 * Kills processes that the previous daemon of this state folder left running, in case its reaper died with it. Call it
 * with the daemon's lock held, before the first step.
 */
export async function sweepStrays(state: string): Promise<void> {
  const file = join(state, "process-mark");
  const last = readTextOrEmpty(file);
  if (last === DAEMON_MARKER) return;
  // A partly written marker could match unrelated processes.
  const pids = /^[0-9a-f]{16}$/.test(last) ? await new ProcessTree(`${last}.`).terminate(GRACE_MS) : [];
  if (pids.length > 0) log.warn({ pids }, "swept stray processes of the previous daemon");
  makePrivateFolder(state);
  writeFileSync(file, DAEMON_MARKER);
}
