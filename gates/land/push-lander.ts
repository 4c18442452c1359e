import type { Clone } from "../../lanes/git/clone.ts";
import { RemoteFailure } from "../../lanes/git/remote.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import { endIncident, reportIncident } from "../../ledger/incidents.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { GatedBatch, Lander, LandingOutcome } from "./lander.ts";
import { findLandings } from "./reconcile.ts";
import { adviceOnRefusal, type LockedTrunk, type Trunk } from "./trunk.ts";

/** Lands a batch by pushing its last commit to the branch. */
export class PushLander implements Lander {
  readonly #ledger: Ledger;
  readonly #clone: Clone;
  readonly #trunk: Trunk;

  constructor(ledger: Ledger, clone: Clone, trunk: Trunk) {
    this.#ledger = ledger;
    this.#clone = clone;
    this.#trunk = trunk;
  }

  land(batch: GatedBatch): Promise<LandingOutcome> {
    return this.#trunk.whileLocked(async (trunk) => {
      if (batch.base !== this.#trunk.head) return "not-landed";
      if (batch.green.gated.commit !== batch.base) return this.#push(trunk, batch);
      this.#ledger.appendAll(this.#landingEvents(batch));
      return "landed";
    });
  }

  async #push(trunk: LockedTrunk, batch: GatedBatch, isRetry = false): Promise<LandingOutcome> {
    const ledger = this.#ledger;
    const { base, entries } = batch;
    const { commit } = batch.green.gated;
    const branch = ledger.factory.branch ?? "";
    const tasks = entries.map(({ candidate }) => candidate.id);
    ledger.append({ kind: "push.started", commit, tasks });
    const existed = trunk.exists();
    const refusal = await sendCommit(trunk, commit, branch, existed ? base : undefined);
    if (refusal !== undefined) {
      // The push may have gone through after all, or another may have come first. Only the remote knows.
      const isUnmoved = (await trunk.sync()) && this.#trunk.head === base && trunk.exists() === existed;
      if (isUnmoved && (isRetry || wasDeclined(refusal))) return this.#recordRefusal(commit, tasks, refusal);
      ledger.append({ kind: "push.failed", commit, reason: refusal });
      // The remote answers now, so the connection may only have dropped for a moment.
      return isUnmoved ? this.#push(trunk, batch, true) : "not-landed";
    }
    // The owner's commits and merges may edit task files, and may carry trailers of other tasks.
    const hasOtherCommits = entries.some(({ candidate }) => candidate.origin !== "line");
    const found = hasOtherCommits ? await findLandings(ledger, this.#clone, { since: base, head: commit }, tasks) : [];
    ledger.appendAll([{ kind: "head.moved", branch, commit, from: base }, ...this.#landingEvents(batch), ...found]);
    trunk.advance(commit, { mayEditTaskFiles: hasOtherCommits });
    // Keeps the commit from garbage collection, and spares the next fetch.
    await this.#clone.objects.setRef(`refs/remotes/target/${branch}`, commit);
    endIncident(ledger, "push", "remote");
    return "landed";
  }

  /** If the server takes other tasks and refuses this one again, it objects to this one's content. */
  #recordRefusal(commit: string, tasks: string[], refusal: string): LandingOutcome {
    const ledger = this.#ledger;
    const { branch, refused, lastLanding } = ledger.factory;
    const reason = `The push to ${branch} was refused: ${refusal}`;
    const isDeclined = wasDeclined(refusal);
    const [task = ""] = tasks;
    const isAlone = tasks.length === 1;
    ledger.append({ kind: "push.failed", commit, reason: refusal, refused: isDeclined ? tasks : undefined });
    if (isDeclined && isAlone && (refused[task]?.lastLanding ?? lastLanding) < lastLanding)
      ledger.append({
        kind: "task.held",
        task,
        cause: "landing",
        reason: `The server takes other commits, but not this one. ${reason}`,
      });
    else if (!isDeclined || isAlone) reportIncident(ledger, { cause: "push", reason, next: adviceOnRefusal(refusal) });
    return isDeclined ? "refused" : "not-landed";
  }

  #landingEvents({ entries, green }: GatedBatch): NewEvent[] {
    const gates = { gateMs: green.durationMs, cached: green.evidence.every((gate) => gate.cached) };
    return entries.flatMap(({ candidate: { id: task, origin, taskFile }, commit, empty }): NewEvent[] => {
      const { title = task, builtAt = Date.now(), reverts } = this.#ledger.task(task) ?? {};
      const kind = empty ? "task.verified" : "task.landed";
      const leavesTick = origin === "line" && !taskFile;
      const landing: NewEvent = { kind, task, title, commit, durationMs: Date.now() - builtAt, ...gates, leavesTick };
      // The change was gone already, so no commit says that it was reverted.
      return empty && reverts ? [landing, { kind: "task.reverted", task: reverts, commit, byHand: true }] : [landing];
    });
  }
}

/** These are git's own words for a ref update that the server received and turned down. */
const wasDeclined = (refusal: string): boolean => refusal.includes("[remote rejected]");

/** Returns what went wrong, or nothing if the remote now shows the commit. */
function sendCommit(
  trunk: LockedTrunk,
  commit: string,
  branch: string,
  expected?: string,
): Promise<string | undefined> {
  return trunk.withRemote(async (remote) => {
    try {
      await remote.push(commit, branch, expected);
      const seen = (await remote.listBranches()).heads.get(branch);
      return seen === commit ? undefined : "git reported success, but the remote shows another commit on the branch";
    } catch (error) {
      if (error instanceof RemoteFailure) return error.message;
      throw error;
    }
  });
}
