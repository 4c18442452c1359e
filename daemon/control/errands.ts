import { taskFiles } from "../../backlog/snapshot.ts";
import { Failure, UserError } from "../../common/errors.ts";
import { shortCommit } from "../../common/phrases.ts";
import { fetchOwnerWork, snapshotCheckout, withoutChangesTo } from "../../lanes/git/owner-work.ts";
import { ATTEMPT_REFS } from "../../lanes/workspace/task-worktree.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { TaskEvent, Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { newRecord } from "../../ledger/records/task.ts";
import type { Daemon } from "../daemon.ts";
import type { Factory } from "../factory.ts";
import { pushTrouble } from "../plan/blocks.ts";
import { candidateOf } from "../plan/candidates.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { checkBase, checkCandidate } from "./check.ts";
import type { Errand, Reply } from "./requests.ts";

/** The owner's own use of the gates, the queue and the deploy. */
export async function runErrand({ factory, loop }: Daemon, errand: Errand, signal: AbortSignal): Promise<Reply> {
  const { ledger, clone, config } = factory;
  if (errand.kind === "deploy" && !config.deploy) {
    throw new UserError("nightmill.yaml has no `deploy`. Add one, such as `deploy: { run: ./deploy.sh }`.");
  }
  if (!(await factory.trunk.sync()) && errand.kind !== "check")
    throw new Failure(ledger.factory.incidents.remote?.reason);
  switch (errand.kind) {
    case "check": {
      const work = await withoutChangesTo(clone, await snapshotCheckout(clone, factory.head), taskFiles(config));
      const record = { ...newRecord("your-checkout"), origin: "owner" as const };
      return checkCandidate(factory, candidateOf(record, work, undefined, factory.facts()), signal);
    }
    case "check-base":
      return checkBase(factory, signal);
    case "land": {
      const work = await fetchOwnerWork(clone, errand.branch ?? "HEAD", factory.head);
      if (work.commit === work.base)
        return {
          exit: 0,
          text: "There is nothing to land: every commit of it is on the branch. Uncommitted changes do not count.",
        };
      const task = `land-${shortCommit(work.commit)}`;
      const { commit } = ledger.task(task) ?? {};
      if (commit && (await clone.isAncestor(commit, factory.head))) return landedBefore(factory, work, commit);
      const title = await clone.git.text(["log", "-1", "--format=%s", work.commit]);
      return land(factory, { task, origin: "owner", title, work }, signal);
    }
    case "revert": {
      const reverts = resolveTask(errand.task, ledger, factory.queueFiles.wanted);
      const { phase, commit, title } = ledger.task(reverts) ?? newRecord(reverts);
      const parent = phase === "landed" && (await clone.objects.info(`${commit}^`));
      if (!commit || !parent) throw new Failure(`${reverts} is ${phase}, so there is nothing to take back.`);
      if (ledger.task(reverts)?.origin === "owner")
        throw new Failure("Those commits are your own: use `git revert`, then `nightmill land`.");
      // The box stays ticked: opening it would conflict with later ticks, and ask for the task again.
      const work = await withoutChangesTo(clone, { base: commit, commit: parent.oid }, taskFiles(config));
      return land(
        factory,
        { task: `revert-${shortCommit(commit)}`, origin: "revert", title: `Revert "${title}"`, work, reverts },
        signal,
      );
    }
    case "deploy": {
      factory.deployRequests.add(errand);
      loop.wake();
      return deployed(factory, signal).finally(() => factory.deployRequests.delete(errand));
    }
  }
}

/** Its commits were rebased, so they are on the branch under other ids. */
async function landedBefore({ clone, head }: Factory, work: Work, commit: string): Promise<Reply> {
  const { tree, conflicts } = await clone.replay(work, head);
  if (conflicts.length > 0 || tree === (await clone.objects.treeOf(head)))
    return { exit: 0, text: `There is nothing to land: it has landed already, as ${shortCommit(commit)}.` };
  return {
    exit: 1,
    text: `It landed as ${shortCommit(commit)}, and was taken back. Revert that revert, and land the result.`,
  };
}

type Filing = Omit<Extract<TaskEvent, { kind: "task.filed" }>, "kind"> & { work: Work };

async function land({ ledger, clone }: Factory, filing: Filing, signal: AbortSignal): Promise<Reply> {
  const { task, work } = filing;
  await clone.objects.setRef(`${ATTEMPT_REFS}/${task}/1`, work.commit);
  const outcome = awaitReply(ledger, signal, (event) => {
    const { branch } = ledger.factory;
    const trouble = pushTrouble(ledger.factory);
    if (trouble && event.kind.startsWith("trouble."))
      return { exit: 1, text: `${trouble.reason}\n${trouble.next}\nIt stays queued as ${task}.` };
    if (!("task" in event) || event.task !== task) return undefined;
    if (event.kind === "task.landed") return { exit: 0, text: `Landed on ${branch} as ${shortCommit(event.commit)}.` };
    if (event.kind === "task.verified")
      return { exit: 0, text: `There was nothing to land: ${branch} has this change already.` };
    if (event.kind === "task.faulted")
      return { exit: 1, text: `It could not be gated: ${event.reason}\nIt stays queued as ${task}.` };
    return event.kind === "task.held" || event.kind === "task.cancelled"
      ? { exit: 1, text: `It did not land. ${event.reason}` }
      : undefined;
  });
  ledger.append({ kind: "task.filed", ...filing });
  const reply = await outcome;
  // The owner has just been told, and need not be told again in the morning.
  const record = ledger.task(task);
  if (record?.phase === "held")
    ledger.append({ kind: "task.cancelled", task, title: record.title, reason: record.reason ?? "" });
  return reply;
}

function deployed({ ledger, running }: Factory, signal: AbortSignal): Promise<Reply> {
  const red = (): Reply | undefined => {
    const { redBase, head, branch, incidents } = ledger.factory;
    if (incidents.gates) return { exit: 1, text: incidents.gates.reason };
    return redBase && redBase.commit === head
      ? { exit: 1, text: `Nothing was deployed, as ${branch} is red: ${redBase.reason}` }
      : undefined;
  };
  // A deploy that is running already is of an older commit.
  let isOurs = ![...running.keys()].some(({ kind }) => kind === "deploy");
  const refusal = red();
  if (refusal) return Promise.resolve(refusal);
  return awaitReply(ledger, signal, (event) => {
    isOurs ||= event.kind === "deploy.started";
    if (event.kind !== "deploy.finished" || !isOurs || event.durationMs === undefined) return red();
    if (event.outcome === "deployed") return { exit: 0, text: `Deployed ${shortCommit(event.commit)}.` };
    return { exit: 1, text: `${event.reason} (log: ${event.log})` };
  });
}

async function awaitReply(
  ledger: Ledger,
  signal: AbortSignal,
  replyTo: (event: Event) => Reply | undefined,
): Promise<Reply> {
  return (
    (await ledger.until(replyTo, signal)) ?? {
      exit: 1,
      text: "Nightmill stopped before it had an answer. See: nightmill status",
    }
  );
}
