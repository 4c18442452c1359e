import { readdir, rm, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { DAY_MS, HOUR_MS } from "../../common/duration.ts";
import type { Paths } from "../../config/paths.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { porcelain } from "../../lanes/git/porcelain.ts";
import { attemptRef } from "../../lanes/workspace/workspace.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";

const AGE_MAX_MS = 30 * DAY_MS;
const LOGS_MAX_BYTES = 2 ** 30;
const REFS_MAX = 5000;
/** A log this young may still be written. */
const YOUNG_MS = HOUR_MS;

export interface PruneNeeds {
  ledger: Ledger;
  paths: Pick<Paths, "logs">;
  clone: Pick<Clone, "git">;
}

/** Removes old logs and attempt refs, oldest first, but none of a task that has not ended. */
export async function prune(needs: PruneNeeds): Promise<void> {
  const { ledger, clone } = needs;
  const [logs, refs] = await Promise.all([pruneLogs(needs), pruneRefs(needs)]);
  ledger.append({ kind: "state.pruned", logs, refs });
  ledger.clearCache();
  // Objects younger than two weeks stay, so work in flight is safe.
  await clone.git.run(["-c", "gc.auto=6700", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"]);
}

async function pruneLogs({ ledger, paths }: PruneNeeds): Promise<number> {
  const unfinished = ledger.unfinished();
  const spared = new Set(unfinished.map(({ id }) => id));
  const held = unfinished.filter(({ state }) => state.kind === "held");
  const evidence = new Set(
    held.flatMap(({ id }) => ledger.eventsOfTask(id)).map((event) => "log" in event && event.log),
  );
  const files = [];
  for (const name of await readdir(paths.logs, { recursive: true })) {
    const file = join(paths.logs, name);
    const stats = await stat(file).catch(() => undefined);
    if (stats?.isFile()) files.push({ file, size: stats.size, ageMs: Date.now() - stats.mtimeMs });
  }
  let bytes = files.reduce((sum, { size }) => sum + size, 0);
  let removed = 0;
  for (const { file, size, ageMs } of files.sort((a, b) => b.ageMs - a.ageMs)) {
    if (ageMs < YOUNG_MS || (ageMs < AGE_MAX_MS && bytes <= LOGS_MAX_BYTES)) break;
    const [folder, task = ""] = relative(paths.logs, file).split(sep);
    if (evidence.has(file) || (folder === "tasks" && spared.has(task))) continue;
    await rm(file, { force: true });
    bytes -= size;
    removed += 1;
  }
  return removed;
}

async function pruneRefs({ ledger, clone }: PruneNeeds): Promise<number> {
  const refs = (await porcelain(clone.git.folder).raw("for-each-ref", "--format=%(refname)", attemptRef())).split("\n");
  const ended = refs.flatMap((ref) => {
    const record = ledger.task(ref.split("/").at(-2) ?? "");
    return record && hasEnded(record.state.kind) ? [{ ref, ageMs: Date.now() - record.updatedAt }] : [];
  });
  const old = ended
    .sort((a, b) => a.ageMs - b.ageMs)
    .filter(({ ageMs }, rank) => ageMs > AGE_MAX_MS || rank >= REFS_MAX);
  if (old.length > 0)
    await clone.git.run(["update-ref", "--stdin"], { input: old.map(({ ref }) => `delete ${ref}\n`).join("") });
  return old.length;
}
