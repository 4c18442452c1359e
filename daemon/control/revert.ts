import { Failure } from "../../common/errors.ts";
import { shortCommit } from "../../common/format.ts";
import { revertFiles } from "../../lanes/git/owner-work.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import { newRecord } from "../../ledger/records/task.ts";
import { allStepsOf } from "../split/stage.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { taskFiles } from "../tasks/sources.ts";
import { fileAndWait, type LandNeeds } from "./land.ts";

/** Takes back a task's commit and those of its steps, newest first. It stops at the first that cannot land. */
export async function revertTask(needs: LandNeeds, name: string, signal: AbortSignal): Promise<Reply> {
  const { ledger } = needs;
  const id = resolveTask(name, ledger, needs.facts().backlog);
  const { state, origin } = ledger.task(id) ?? newRecord(id);
  const landings = await listLandings(needs, id);
  if (landings.length === 0) throw new Failure(`${id} is ${state.kind}, so there is nothing to take back.`);
  if (origin === "owner") throw new Failure("Those commits are your own: use `git revert`, then `nightmill land`.");
  const texts: string[] = [];
  for (const [at, landing] of landings.entries()) {
    const { exit, text } = await revertLanding(needs, landing, signal);
    texts.push(landings.length > 1 || landing.id !== id ? `Revert of ${landing.id}: ${text}` : text);
    if (exit === 0) continue;
    if (landings.length > 1)
      texts.push(
        `Still on the branch: ${landings
          .slice(at)
          .map(({ id }) => id)
          .join(", ")}`,
      );
    return { exit, text: texts.join("\n") };
  }
  return { exit: 0, text: texts.join("\n") };
}

interface TaskCommit {
  id: string;
  title: string;
  commit: string;
}

/** Newest first. The ledger has the steps of a completed line, also if its list has been deleted since. */
async function listLandings({ ledger, clone, facts }: LandNeeds, line: string): Promise<TaskCommit[]> {
  const ids = new Set([line, ...allStepsOf(line, facts().backlog).map(({ id }) => id)]);
  const landings: (TaskCommit & { depth: number })[] = [];
  for (const id of ids) {
    const { state, title, split } = ledger.task(id) ?? newRecord(id);
    for (const step of split?.completed ?? []) ids.add(step);
    if (state.kind !== "landed") continue;
    const { commit } = state.landing;
    if (await clone.objects.info(`${commit}^`))
      landings.push({ id, title, commit, depth: Number(await clone.git.text(["rev-list", "--count", commit])) });
  }
  return landings.sort((a, b) => b.depth - a.depth);
}

async function revertLanding(needs: LandNeeds, { id, title, commit }: TaskCommit, signal: AbortSignal): Promise<Reply> {
  const { clone } = needs;
  const parent = await clone.git.text(["rev-parse", `${commit}^`]);
  // The line stays ticked. Unticking it would conflict with later ticks, and ask for the task again.
  const work = await revertFiles(clone, { base: commit, commit: parent }, taskFiles(needs.facts().config));
  const task = `revert-${shortCommit(commit)}`;
  return fileAndWait(needs, { task, origin: "revert", title: `Revert "${title}"`, work, reverts: id }, signal);
}
