import { createHash } from "node:crypto";
import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import type { Config } from "../../config/config.ts";
import { checkContract } from "../../gates/contract/check.ts";
import { Git } from "../../lanes/git/git.ts";
import { MODES, Objects } from "../../lanes/git/objects.ts";
import { backlogOf } from "../scratch-repository.ts";
import type { History, ReplayedTask } from "./files.ts";
import { splitLines, weaveIn } from "./weave.ts";

/** Builders' times are drawn from a log-normal distribution with this spread. */
const SPREAD = 0.5;

/**
 * Reads the last commits of a checkout's first-parent history. An edit that breaks the contract, as one to the CI
 * set-up does, would wait for the owner, and is left out.
 */
export async function readHistory(source: string, count: number, config: Config): Promise<History> {
  const git = new Git(source);
  const objects = new Objects(git);
  const commits = (await git.text(["rev-list", "--first-parent", "--min-parents=1", `-n${count}`, "HEAD"]))
    .split("\n")
    .reverse();
  const history: History = { start: await git.text(["rev-parse", `${commits[0]}^`]), files: {}, tasks: [] };
  const textOf = async (blob?: { oid: string }) => blob && (await objects.read(blob.oid))?.toString("latin1");
  const [line] = parseTaskFile(backlogOf(1)).tasks;
  for (const [number, commit] of commits.entries()) {
    const base = commits[number - 1] ?? history.start;
    const { violations } = await checkContract({
      objects,
      base,
      commit,
      config,
      task: line as NonNullable<typeof line>,
    });
    const task: ReplayedTask = { number, commit, paths: [], after: [], effort: drawEffort(commit) };
    for (const { path, before, after } of await objects.changes(base, commit)) {
      if ([before, after].some((side) => side?.mode === MODES.link || side?.mode === MODES.submodule)) continue;
      const isLeftOut = violations.some((violation) => violation.path === path);
      const known = history.files[path]?.weave ?? splitLines(await textOf(before)).map((text) => ({ text }));
      const { weave, needs } = weaveIn(known, await textOf(after), isLeftOut ? -1 : number);
      history.files[path] = { weave, isProgram: (after ?? before)?.mode === MODES.program };
      if (isLeftOut) continue;
      task.paths.push(path);
      task.after = [...new Set([...task.after, ...needs])];
    }
    if (task.paths.length > 0) history.tasks.push(task);
  }
  await objects.close();
  return history;
}

/** A commit always gets the same time. The mean is 1. */
function drawEffort(commit: string): number {
  const hash = createHash("sha256").update(commit).digest();
  const [a = 0, b = 0] = [0, 4].map((offset) => (hash.readUInt32BE(offset) + 1) / 2 ** 32);
  const normal = Math.sqrt(-2 * Math.log(a)) * Math.cos(2 * Math.PI * b);
  return Math.exp(SPREAD * normal - SPREAD ** 2 / 2);
}
