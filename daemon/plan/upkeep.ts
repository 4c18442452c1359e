import { HOUR_MS } from "../../common/duration.ts";
import { shortCommit } from "../../common/phrases.ts";
import { retryTime } from "../../ledger/incidents.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { isBaseJudged } from "../retry/failures.ts";
import { isParked, pushTrouble } from "./blocks.ts";
import { candidates } from "./candidates.ts";
import type { Draft } from "./draft.ts";
import { taskIdOf, type World } from "./world.ts";

/** A remote cannot call us when lines or commits arrive there. */
const SYNC_MS = 60_000;
/** What turned the base red may have been outside it: a service that was down. */
const RED_BASE_RECHECK_MS = 600_000;
const PRUNE_MS = 6 * HOUR_MS;

/** Plans what belongs to no task: the remote, the base, deploys and pruning. */
export function planUpkeep(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { factory } = world.records;
  const { incidents } = factory;
  const hasQueued = unfinished.some((record) => record.phase === "queued" && !isParked(record, world));
  const stillFaults = unfinished.some(({ id, phase }) => phase !== "held" && factory.faulted.includes(id));
  if (incidents.machine && !stillFaults && draft.isDue(incidents.machine.retryAt)) {
    draft.record({ kind: "trouble.ended", cause: "machine" });
  }
  if (incidents.push && !hasQueued) draft.record({ kind: "trouble.ended", cause: "push" });
  const syncAt = incidents.remote?.retryAt ?? world.askedAt + SYNC_MS;
  const isOpen = world.mode === "night" && !factory.closedUntil && !factory.paused;
  if ((isOpen || incidents.remote) && !draft.has("sync") && draft.isDue(syncAt)) draft.start({ kind: "sync" });
  if (!world.head) return;

  const hasWork = draft.steps.some(taskIdOf) || unfinished.some(({ phase }) => !["ready", "held"].includes(phase));
  const wantsDeploy = planDeploy(world, draft);
  planBase(world.head, world, draft, hasWork || wantsDeploy);
  if (world.mode !== "night") return;
  planMerge(world, draft);
  const isQuiet = !hasWork && draft.steps.length === 0;
  if (!draft.has("prune") && draft.isDue((factory.prunedAt ?? 0) + (isQuiet ? PRUNE_MS : 2 * PRUNE_MS)))
    draft.start({ kind: "prune" });
}

/** The base is gated beside the first builds, so that a red one stops the next. */
function planBase(head: string, world: World, draft: Draft, isNeeded: boolean): void {
  const { factory } = world.records;
  const { redBase, incidents } = factory;
  if (isBaseJudged(factory)) draft.stop((step) => step.kind === "gate-base" && step.commit !== head);
  if (!draft.has("gate-base")) {
    const isUnjudged = (isNeeded || redBase !== undefined || incidents.gates !== undefined) && !isBaseJudged(factory);
    const wantsRun =
      isUnjudged || (redBase && !factory.closedUntil && draft.isDue(redBase.checkedAt + RED_BASE_RECHECK_MS));
    if (wantsRun && draft.isDue(retryTime(factory, "gates"))) draft.start({ kind: "gate-base", commit: head });
    else if (isUnjudged && isNeeded) draft.wait({ until: retryTime(factory, "gates") });
    else if (incidents.gates && isBaseJudged(factory)) draft.record({ kind: "trouble.ended", cause: "gates" });
  }
  const repair = redBase && world.records.task(redBase.repair);
  if (redBase && world.mode === "night" && (!repair || repair.withdrawn) && !draft.isBusy(redBase.repair)) {
    const title = `Make gate ${redBase.gate} pass on ${factory.branch} again`;
    draft.record({ kind: "task.filed", task: redBase.repair, origin: "repair", title });
  }
}

/** Returns whether a deploy waits for the gates' word on the head. */
function planDeploy(world: World, draft: Draft): boolean {
  const { factory } = world.records;
  const { deploys, gatedHead } = factory;
  const settings = world.config.deploy;
  if (draft.has("deploy")) return false;
  if (deploys.running) {
    const { commit, tasks, log } = deploys.running;
    const reason = `The deploy of ${shortCommit(commit)} was cut short, and may be half done`;
    draft.record({ kind: "deploy.finished", commit, tasks, outcome: "cut-short", reason, log });
    return false;
  }
  if (!settings) return false;
  const isOwed = world.mode !== "errands" && factory.lastLanding > deploys.upTo && !deploys.stopped;
  // Work that waits for a quota, the owner or the remote will not land tonight.
  const mayLand = () =>
    draft.steps.some(taskIdOf) || draft.has("gate-base") || (!pushTrouble(factory) && candidates(world).length > 0);
  const nightHasEnded = (world.mode === "draining" || factory.closedUntil !== undefined) && !mayLand();
  const isDue = isOwed && (nightHasEnded || draft.isDue((deploys.startedAt ?? 0) + settings.every));
  if (!isDue && !world.deployAsked) return false;
  if (!isBaseJudged(factory)) return true;
  if (gatedHead && (isDue || gatedHead === world.head)) draft.start({ kind: "deploy", commit: gatedHead });
  return false;
}

/** A branch other than the default one takes in the default one's new commits. */
function planMerge({ ahead, records, head = "" }: World, draft: Draft): void {
  if (!ahead) return;
  const task = `merge-${ahead.branch.replace(/[^\w-]+/g, "-")}`;
  const record = records.task(task);
  if (record?.work?.commit === ahead.commit || record?.phase === "queued") return;
  const title = `Merge ${ahead.branch} into ${records.factory.branch}`;
  draft.record({ kind: "task.filed", task, origin: "merge", title, work: { base: head, commit: ahead.commit } });
}
