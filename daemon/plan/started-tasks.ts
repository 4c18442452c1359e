import type { Task } from "../../backlog/task.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";
import { activeStateOf, holdsWorktree } from "../../ledger/records/task-state.ts";
import { backoffOf, holdFor } from "../retry/policy.ts";
import { scrutinyOf } from "../steps/scrutiny.ts";
import { gatingIncident, isBaseGated, isParked, needsContractCheck, pushIncident } from "./blockers.ts";
import type { Draft } from "./draft.ts";
import { taskOf } from "./readiness.ts";
import { areCoresTaken } from "./room.ts";
import { type StepOf, taskIdOf } from "./step.ts";
import { repairWait } from "./turns.ts";
import type { World } from "./world.ts";

/** These hold no lane. As many of each kind run at once as there are lanes. */
type LimitedStep = StepOf<"precheck" | "review">;

/** Takes each task that has started one step further, up to the merge queue. */
export function planStartedTasks(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const waiting: { record: TaskRecord; step: LimitedStep }[] = [];
  for (const record of unfinished) {
    const isBusy = draft.isBusy(record.id);
    const task = taskOf(record, world);
    // Work that a crash left in a worktree is saved before its task is withdrawn.
    if (hasBuilder(record) && !task && (isBusy || !holdsWorktree(record.state))) withdraw(record, world, draft);
    else if (!isBusy) {
      const step = advance(record, task, world, draft);
      if (step) waiting.push({ record, step });
    }
  }
  // What a restart interrupted goes first, since `status` shows it as running. Then the longest wait.
  const wasRunning = ({ state }: TaskRecord) => Number("isRunning" in state && state.isRunning);
  waiting.sort((a, b) => wasRunning(b.record) - wasRunning(a.record) || a.record.updatedAt - b.record.updatedAt);
  // A landing's gate run takes the place of one pre-merge check, so that proof does not hold up landing.
  const { lanes } = world.host;
  const limits = { review: lanes, precheck: Math.max(1, lanes - draft.stepsOf("gate-stack").length) };
  for (const { record, step } of waiting) {
    if (draft.stepsOf(step.kind).length >= limits[step.kind]) continue;
    if (step.kind === "review" || !areCoresTaken(world, draft)) draft.start(step);
    else if (world.load.busySamples > 0 && needsOnlyBriefReview(record, step.task, world))
      draft.start({ ...step, skipsGates: true });
  }
}

/** Gating it first would save that one short call if it is red, which is not worth the wait for a core. */
const needsOnlyBriefReview = (record: TaskRecord, task: Task, { config }: World): boolean =>
  record.proof !== undefined && record.contract?.isGatedAlone === false && scrutinyOf(record, task, config) === "brief";

/** Nobody wants the task any more. A model that is working on it is stopped, since the owner pays for that. */
function withdraw({ id, origin, state, work }: TaskRecord, { backlog }: World, draft: Draft): void {
  if (origin === "line" && draft.isBusy(id)) {
    // A script is left to finish. A line that is being moved is gone for a moment, so a model is not stopped at once.
    const callsModel = state.kind === "planning" || state.kind === "building" || state.kind === "reviewing";
    if (!callsModel || !draft.isDue(backlog.removalsCountAt ?? 0)) return;
  }
  const what = backlog.byId.has(id) ? "was ticked by hand" : "has gone, or has another title";
  const kept = work || activeStateOf(state).kind === "building" ? `; its work is kept (nightmill show ${id})` : "";
  const reason = origin === "repair" ? "The branch turned green without it" : `Its line ${what}${kept}`;
  draft.record({ kind: "task.withdrawn", task: id, reason });
  draft.stop((step) => taskIdOf(step) === id);
}

/** Plans for a task that has no step running. Returns the next step if that has to wait for a free slot. */
function advance(record: TaskRecord, task: Task | undefined, world: World, draft: Draft): LimitedStep | undefined {
  const { id, state } = record;
  const { factory } = world.records;
  if (state.kind === "held") return undefined;
  const hold = holdFor(record, task, world.config);
  const backoff = backoffOf(record, world.now);
  if (hold) draft.record({ kind: "task.held", task: id, ...hold });
  else if (holdsWorktree(state)) {
    if (backoff) draft.waitUntil(backoff.until);
    else draft.start({ kind: "save-work", id });
  } else if (state.kind === "ready") return undefined;
  else if (state.kind === "planning") draft.record({ kind: "split.finished", task: id });
  else if (task && task.contentHash !== record.line?.contentHash) {
    // An edit that is undone within a few seconds costs no model call.
    const startsAt = world.backlog.byId.get(id)?.startsAt ?? 0;
    if (startsAt > world.now) draft.waitUntil(startsAt);
    else draft.record({ kind: "task.reworded", task: id });
  } else if (backoff) draft.waitUntil(backoff.until);
  else if (state.kind === "job") return undefined;
  else if (task && needsContractCheck(record, world)) draft.start({ kind: "contract", task });
  else if (state.kind === "queued") draft.waitUntil((gatingIncident(record, world) ?? pushIncident(factory))?.retryAt);
  else if (task && state.kind === "reviewing" && state.gates) return { kind: "review", task };
  else if (task && world.head && isBaseGated(factory) && !isParked(record, world) && !repairWait(record, world))
    return { kind: "precheck", task, head: world.head };
  return undefined;
}
