import { isBaseJudged } from "../../gates/land/setbacks.ts";
import type { TaskRecord } from "../../ledger/task-record.ts";
import { planResearch } from "../research/plan.ts";
import { gatingTrouble, isParked, isServed, needsJudging, pushTrouble } from "./blocks.ts";
import { Draft } from "./draft.ts";
import { planNewWork } from "./new-work.ts";
import { faultWait, holdFor, taskOf } from "./readiness.ts";
import { planUpkeep } from "./upkeep.ts";
import type { Plan, World } from "./world.ts";

/** What happens next. It is pure, so a restart is an ordinary turn, and a dry run shows the real plan. */
export function plan(world: World): Plan {
  const draft = new Draft(world);
  const unfinished = world.records.unfinished().filter((record) => isServed(record, world));
  for (const record of unfinished) {
    // Also in mid-turn: its builder would go on at the owner's cost.
    const isNeedless = record.origin === "repair" && !taskOf(record, world);
    if (isNeedless)
      draft.record({ kind: "task.withdrawn", task: record.id, reason: "The branch turned green without it" });
    else if (!draft.isBusy(record.id)) advance(record, world, draft);
  }
  if (world.mode === "night") planNewWork(unfinished, world, draft);
  planResearch(world, draft);
  planUpkeep(unfinished, world, draft);
  return draft.plan;
}

/** Takes a task that has begun, and has no step running, one step further. */
function advance(record: TaskRecord, world: World, draft: Draft): void {
  const { id, phase, turn, job } = record;
  const { factory } = world.records;
  const task = taskOf(record, world);
  const hold = phase === "held" ? undefined : holdFor(record, task, world);
  const wait = faultWait(record, world.now);
  const wasCutShort = (phase === "building" && turn) || (phase === "job" && job?.slot);
  if (hold) draft.record({ kind: "task.held", task: id, ...hold });
  else if (wasCutShort) {
    if (wait) draft.wait(wait);
    else draft.start({ kind: "keep-work", id });
  } else if (!task && record.origin === "line") {
    const what = world.wanted.byId.has(id) ? "was ticked by hand" : "has gone, or has another title";
    const kept = record.work ? `; its work is kept (nightmill show ${id})` : "";
    draft.record({ kind: "task.withdrawn", task: id, reason: `Its line ${what}${kept}` });
  } else if (phase === "ready" || phase === "held") return;
  else if (task && task.wording !== record.wording) {
    // An edit that is undone before it settles costs no model call.
    const until = world.wanted.byId.get(id)?.settlesAt ?? 0;
    if (until > world.now) draft.wait({ until });
    else draft.record({ kind: "task.reworded", task: id });
  } else if (wait) draft.wait(wait);
  else if (phase === "job") return;
  else if (task && needsJudging(record, world)) draft.start({ kind: "contract", task });
  else if (phase === "queued") draft.wait({ until: (gatingTrouble(record, world) ?? pushTrouble(factory))?.retryAt });
  else if (task && isBaseJudged(factory) && !isParked(record, world)) draft.start({ kind: "vet", task });
}
