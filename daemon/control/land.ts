// The owner's `land`. Like `revert`, it files a task whose work exists already, and waits for the merge queue.
import { shortCommit } from "../../common/format.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { fetchOwnerWork } from "../../lanes/git/owner-work.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import { attemptRef } from "../../lanes/workspace/workspace.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { TaskEvent, Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { landingOf } from "../../ledger/records/task.ts";
import { pushIncident } from "../plan/blockers.ts";
import type { Facts } from "../plan/world.ts";

export const NO_ANSWER: Reply = { exit: 1, text: "Nightmill stopped before it had an answer. See: nightmill status" };

export interface LandNeeds {
  ledger: Ledger;
  clone: Clone;
  trunk: Pick<Trunk, "requireHead">;
  facts(): Facts;
}

type Filing = Omit<Extract<TaskEvent, { kind: "task.filed" }>, "kind"> & { work: Work };

export async function landBranch(needs: LandNeeds, revision: string, signal: AbortSignal): Promise<Reply> {
  const { ledger, clone } = needs;
  const head = needs.trunk.requireHead();
  const work = await fetchOwnerWork(clone, revision, head);
  if (work.commit === work.base)
    return {
      exit: 0,
      text: "There is nothing to land: every commit of it is on the branch. Uncommitted changes do not count.",
    };
  const task = `land-${shortCommit(work.commit)}`;
  const earlier = landingOf(ledger.task(task))?.commit;
  if (!earlier || !(await clone.isAncestor(earlier, head))) {
    const title = await clone.git.text(["log", "-1", "--format=%s", work.commit]);
    return fileAndWait(needs, { task, origin: "owner", title, work }, signal);
  }
  // Its commits were rebased, so they are on the branch under other ids.
  const { tree, conflicts } = await clone.replay(work, head);
  if (conflicts.length > 0 || tree === (await clone.objects.treeOf(head)))
    return { exit: 0, text: `There is nothing to land: it has landed already, as ${shortCommit(earlier)}.` };
  return {
    exit: 1,
    text: `It landed as ${shortCommit(earlier)}, and was taken back. Revert that revert, and land the result.`,
  };
}

export async function fileAndWait({ ledger, clone }: LandNeeds, filing: Filing, signal: AbortSignal): Promise<Reply> {
  const { task, work, title } = filing;
  await clone.objects.setRef(attemptRef(task, 1), work.commit);
  const outcome = ledger.until((event) => replyFor(event, task, ledger), signal);
  ledger.append({ kind: "task.filed", ...filing });
  const reply = (await outcome) ?? NO_ANSWER;
  // The owner has just been told, and need not be told again in the morning.
  const state = ledger.task(task)?.state;
  if (state?.kind === "held") ledger.append({ kind: "task.cancelled", task, title, reason: state.reason });
  return reply;
}

function replyFor(event: Event, task: string, { factory }: Ledger): Reply | undefined {
  const incident =
    pushIncident(factory) ??
    (Object.hasOwn(factory.refused, task) ? factory.incidents.push : factory.incidents["busy-branch"]);
  if (incident && event.kind.startsWith("trouble."))
    return { exit: 1, text: `${incident.reason}\n${incident.next}\nIt stays queued as ${task}.` };
  if (!("task" in event) || event.task !== task) return undefined;
  switch (event.kind) {
    case "task.landed":
      return { exit: 0, text: `Landed on ${factory.branch} as ${shortCommit(event.commit)}.` };
    case "task.verified":
      return { exit: 0, text: `There was nothing to land: ${factory.branch} has this change already.` };
    case "task.faulted":
      return { exit: 1, text: `It could not be gated: ${event.reason}\nIt stays queued as ${task}.` };
    case "task.held":
    case "task.cancelled":
      return { exit: 1, text: `It did not land. ${event.reason}` };
    default:
      return undefined;
  }
}
