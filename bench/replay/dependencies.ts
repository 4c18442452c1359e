import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../config/config.ts";
import { type History, type ReplayedTask, writeVersion } from "./files.ts";
import { versionOf } from "./weave.ts";

export const gatesOf = ({ gates }: Config): string => gates.map(({ run }) => `(${run})`).join(" && ");

/**
 * Runs the gates to find the dependencies that the lines do not show, as on a function in another file. A commit that
 * is red even after all the earlier ones is joined with the next, or else left out with those that need it.
 */
export function withAllDependencies(source: string, history: History, config: Config): History {
  const folder = mkdtempSync(join(tmpdir(), "nightmill-bench-"));
  execFileSync("git", ["clone", "--quiet", "--no-checkout", source, folder]);
  execFileSync("git", ["checkout", "--quiet", history.start], { cwd: folder });
  const passes = (command: string) =>
    spawnSync("sh", ["-c", command], { cwd: folder, env: { ...process.env, CI: "true" }, stdio: "ignore" }).status ===
    0;
  const kept = new Map<number, ReplayedTask>();
  const closureOf = (numbers: number[]): Set<number> => {
    const all = new Set(numbers);
    for (const number of all) for (const other of kept.get(number)?.after ?? []) all.add(other);
    return all;
  };
  const isGreen = (numbers: number[]) => {
    const commits = closureOf(numbers);
    for (const [path, file] of Object.entries(history.files))
      writeVersion(join(folder, path), versionOf(file.weave, commits), file);
    return passes(gatesOf(config)) || (config.setup !== undefined && passes(config.setup) && passes(gatesOf(config)));
  };
  if (!isGreen([])) throw new Error(`The gates fail on ${history.start}, in ${folder}. Replay fewer commits.`);

  let red: ReplayedTask | undefined;
  const tryToKeep = (task: ReplayedTask): boolean => {
    const after = task.after.filter((other) => other >= 0);
    if (!after.every((other) => kept.has(other))) return false;
    const found = findMissing((more) => isGreen([task.number, ...after, ...more]), [...kept.keys()]);
    if (found) kept.set(task.number, { ...task, after: [...new Set([...after, ...found])] });
    return found !== undefined;
  };
  for (const number of history.tasks.map((task) => task.number)) {
    const before = history;
    const taskIn = ({ tasks }: History) => tasks.find((task) => task.number === number) as ReplayedTask;
    if (red) history = squash(before, red, taskIn(before));
    const isSquashed = red !== undefined && tryToKeep(taskIn(history));
    if (!isSquashed) history = before;
    red = isSquashed || tryToKeep(taskIn(history)) ? undefined : taskIn(history);
  }
  rmSync(folder, { recursive: true, force: true });
  return { ...history, tasks: [...kept.values()] };
}

function squash(history: History, first: ReplayedTask, second: ReplayedTask): History {
  const renumber = <Commit extends number | undefined>(commit: Commit) =>
    commit === first.number ? second.number : commit;
  const joined = {
    ...second,
    paths: [...new Set([...first.paths, ...second.paths])],
    after: [...first.after, ...second.after],
  };
  const tasks = history.tasks.map((task) => (task === second ? joined : task));
  const files = structuredClone(history.files);
  for (const line of Object.values(files).flatMap(({ weave }) => weave))
    Object.assign(line, { addedBy: renumber(line.addedBy), removedBy: renumber(line.removedBy) });
  const withAfter = (task: ReplayedTask) => ({
    ...task,
    after: task.after.map(renumber).filter((other) => other !== task.number),
  });
  return { ...history, files, tasks: tasks.map(withAfter) };
}

/** Bisects for the last of the earlier commits that is needed, until no more are. */
function findMissing(isGreenWith: (commits: number[]) => boolean, earlier: number[]): number[] | undefined {
  const found: number[] = [];
  for (let enough = earlier.length; !isGreenWith(found); enough -= 1) {
    if (enough === 0 || (found.length === 0 && !isGreenWith(earlier))) return undefined;
    for (let tooFew = 0; enough - tooFew > 1; ) {
      const middle = Math.floor((tooFew + enough) / 2);
      if (isGreenWith([...found, ...earlier.slice(0, middle)])) enough = middle;
      else tooFew = middle;
    }
    found.push(...earlier.slice(enough - 1, enough));
  }
  return found;
}
