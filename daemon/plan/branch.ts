// Plans around the branch itself: whether its head is green, the closing audit, and pushes from elsewhere.
import { backoffMs } from "../../common/backoff.ts";
import { MINUTE_MS } from "../../common/duration.ts";
import { retryTime } from "../../ledger/incidents.ts";
import { isAuditOwed } from "../../ledger/records/factory.ts";
import { isWithdrawn, type TaskRecord } from "../../ledger/records/task.ts";
import { gatesMs, isBaseGated, isBranchBusy } from "./blockers.ts";
import type { Draft } from "./draft.ts";
import { taskIdOf } from "./step.ts";
import type { World } from "./world.ts";

/** A red base is gated again, because the cause may be outside it. */
const RED_BASE_RECHECK_MS = 10 * MINUTE_MS;
/** A daemon that keeps running takes this long without a landing for the end of the night. */
const NIGHT_ENDS_AFTER_MS = 10 * MINUTE_MS;
/** After this many landings in a row were overtaken by pushes from elsewhere, the queue waits for a quiet moment. */
const LOST_RACES_MAX = 3;

/** The base is gated beside the first builds, so that a red one stops the next builds. */
export function planBase(head: string, isNeeded: boolean, world: World, draft: Draft): void {
  const { factory } = world.records;
  const { redBase, incidents } = factory;
  const isGated = isBaseGated(factory);
  if (isGated) draft.stop((step) => step.kind === "gate-base" && step.commit !== head);
  if (draft.has("gate-base") || isBranchBusy(world)) return;
  const needsResult = !isGated && (isNeeded || redBase !== undefined || incidents.gates !== undefined);
  // A head that passed before has not changed, so something around it has, and may come back at any moment.
  const recheckAt =
    redBase && redBase.checkedAt + (redBase.hasPassedBefore ? backoffMs(redBase.strikes) : RED_BASE_RECHECK_MS);
  if (redBase?.hasPassedBefore && isNeeded) draft.waitUntil(recheckAt);
  const wantsRun = needsResult || (recheckAt !== undefined && !factory.closedUntil && draft.isDue(recheckAt));
  if (wantsRun && draft.isDue(retryTime(factory, "gates"))) draft.start({ kind: "gate-base", commit: head });
  else if (needsResult && isNeeded) draft.waitUntil(retryTime(factory, "gates"));
  else if (incidents.gates && isGated) draft.record({ kind: "trouble.ended", cause: "gates" });
}

export function planRepair({ records }: World, draft: Draft): void {
  const { redBase, branch } = records.factory;
  if (!redBase || draft.isBusy(redBase.repair)) return;
  const repair = records.task(redBase.repair);
  if (repair && !isWithdrawn(repair)) return;
  const title = `Make gate ${redBase.gate} pass on ${branch} again`;
  draft.record({ kind: "task.filed", task: redBase.repair, origin: "repair", title });
}

/** At the end of a night that landed work on reused files or caches, its last head is gated from nothing. */
export function planAudit(head: string, world: World, draft: Draft): void {
  const { factory } = world.records;
  if (!isAuditOwed(factory) || world.mode === "command" || factory.gatedHead !== head || factory.redBase) return;
  const isWorking =
    draft.plan.events.length > 0 ||
    draft.steps.some((step) => taskIdOf(step) || (step.kind !== "prune" && step.kind !== "deploy"));
  if (isWorking) return;
  const isEnding =
    world.mode === "draining" ||
    factory.closedUntil ||
    (world.endsWhenIdle && draft.plan.resumesAt > world.now + MINUTE_MS);
  if (isEnding || draft.isDue((factory.headMovedAt ?? 0) + NIGHT_ENDS_AFTER_MS))
    draft.start({ kind: "audit", commit: head });
}

/** While someone else pushes faster than the gates run, every run would be wasted. */
export function planBusyBranch(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { incidents, races, branch, headMovedAt = 0 } = world.records.factory;
  const incident = incidents["busy-branch"];
  const hasQueued = unfinished.some(({ state }) => state.kind === "queued");
  const durationMs = Number.isFinite(gatesMs(world)) ? gatesMs(world) : 0;
  if (hasQueued && races.lost >= LOST_RACES_MAX && races.lost > races.reported) {
    draft.record({
      kind: incident ? "trouble.persists" : "trouble.began",
      cause: "busy-branch",
      reason: `Nothing can land: ${races.lost} times in a row, someone else pushed to ${branch} while the gates were running`,
      next: "Work lands by itself once the pushes pause. To be independent of them, set `branch` in nightmill.yaml, and restart.",
    });
  } else if (!incident) return;
  else if (!hasQueued || races.lost === 0 || world.syncedAt - headMovedAt > 2 * durationMs + 1000)
    draft.record({ kind: "trouble.ended", cause: "busy-branch" });
  else if (!draft.has("sync") && draft.isDue(world.syncedAt + Math.max(1000, durationMs / 2)))
    draft.start({ kind: "sync" });
}
