import type { TaskRecord } from "../../ledger/records/task.ts";
import { hasBuilder } from "../../ledger/records/task.ts";
import { planResearch } from "../research/plan.ts";
import { isBaseJudged } from "../retry/failures.ts";
import { holdFor } from "../retry/policy.ts";
import { gatingTrouble, isParked, isServed, needsJudging, pushTrouble } from "./blocks.ts";
import { Draft } from "./draft.ts";
import { planNewWork } from "./new-work.ts";
import { faultWait, taskOf } from "./readiness.ts";
import { planUpkeep } from "./upkeep.ts";
import type { Plan, World } from "./world.ts";
import { taskIdOf } from "./world.ts";

/** What happens next. It is pure, so a restart is an ordinary turn, and a dry run shows the real plan. */
export function plan(world: World): Plan {
  const draft = new Draft(world);
  const unfinished = world.records.unfinished().filter((record) => isServed(record, world));
  for (const record of unfinished) {
    const isBusy = draft.isBusy(record.id);
    const isUnwanted = hasBuilder(record) && !taskOf(record, world);
    if (isUnwanted && (isBusy || !isInTurn(record))) withdraw(record, world, draft);
    else if (!isBusy) advance(record, world, draft);
  }
  if (world.mode === "night") planNewWork(unfinished, world, draft);
  planResearch(world, draft);
  planUpkeep(unfinished, world, draft);
  return draft.plan;
}

/** With no step running, the turn was cut short by a crash, and its work has yet to be kept. */
const isInTurn = ({ phase, turn, job }: TaskRecord): boolean =>
  Boolean((phase === "building" && turn) || (phase === "job" && job?.slot));

/** A task that nobody wants any more. A model at work on it is stopped, since it would go on at the owner's cost. */
function withdraw({ id, origin, phase, work, turn }: TaskRecord, { backlog }: World, draft: Draft): void {
  if (origin === "line" && draft.isBusy(id)) {
    // A script is not cut short unasked, and a line that is being moved is gone for a moment.
    const isPaidFor = phase === "building" || phase === "reviewing";
    if (!isPaidFor || !draft.isDue(backlog.removalsSettleAt ?? 0)) return;
  }
  const what = backlog.byId.has(id) ? "was ticked by hand" : "has gone, or has another title";
  const kept = work || turn ? `; its work is kept (nightmill show ${id})` : "";
  const reason = origin === "repair" ? "The branch turned green without it" : `Its line ${what}${kept}`;
  draft.record({ kind: "task.withdrawn", task: id, reason });
  draft.stop((step) => taskIdOf(step) === id);
}

/** Takes a task that has begun, and has no step running, one step further. */
function advance(record: TaskRecord, world: World, draft: Draft): void {
  const { id, phase } = record;
  const { factory } = world.records;
  const task = taskOf(record, world);
  const hold = phase === "held" ? undefined : holdFor(record, task, world);
  const wait = faultWait(record, world.now);
  if (hold) draft.record({ kind: "task.held", task: id, ...hold });
  else if (isInTurn(record)) {
    if (wait) draft.wait(wait);
    else draft.start({ kind: "keep-work", id });
  } else if (phase === "ready" || phase === "held") return;
  else if (task && task.contentHash !== record.wording) {
    // An edit that is undone before it settles costs no model call.
    const until = world.backlog.byId.get(id)?.settlesAt ?? 0;
    if (until > world.now) draft.wait({ until });
    else draft.record({ kind: "task.reworded", task: id });
  } else if (wait) draft.wait(wait);
  else if (phase === "job") return;
  else if (task && needsJudging(record, world)) draft.start({ kind: "contract", task });
  else if (phase === "queued") draft.wait({ until: (gatingTrouble(record, world) ?? pushTrouble(factory))?.retryAt });
  else if (task && isBaseJudged(factory) && !isParked(record, world)) draft.start({ kind: "vet", task });
}
