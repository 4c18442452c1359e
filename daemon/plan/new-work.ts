import { scopesOverlap } from "../../backlog/scope.ts";
import type { Task } from "../../backlog/task.ts";
import { doubtOf } from "../../ledger/records/agents.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { LEAST_USD, remainingUsd, runningUsd } from "../host/budget.ts";
import { freeSlots } from "../host/capacity.ts";
import { backoffOf } from "../retry/policy.ts";
import type { Draft } from "./draft.ts";
import { factoryWait, readiness, taskOf } from "./readiness.ts";
import { holdsLane, type Step, type StepOf } from "./step.ts";
import { closeOrphanedCalls, settleDoubts } from "./unsettled.ts";
import type { Wait, World } from "./world.ts";

/** A builder starts from a head that was seen at most this long ago. */
const FRESH_MS = 5000;

type Build = Pick<StepOf<"build">, "task" | "agent" | "tier"> & { isSplit: boolean };

/** Fills the free lanes and job slots, in rank order. */
export function planNewWork(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { host, records, now, head = "" } = world;
  const { incidents } = records.factory;
  closeOrphanedCalls(world, draft);
  // A worktree stays taken until the work in it is saved, also after a crash.
  const lanes = freeSlots(host.lanes, [
    ...draft.steps.filter(holdsLane).map(({ lane }) => lane),
    ...unfinished.flatMap(({ state }) => (state.kind === "building" ? state.lane : [])),
  ]);
  const slots = freeSlots(host.jobSlots, [
    ...draft.stepsOf("job").map(({ slot }) => slot),
    ...unfinished.flatMap(({ state }) => (state.kind === "job" && state.run ? state.run.slot : [])),
  ]);
  const halt = factoryWait(world);
  const { builds, scripts, wait } = pickTasks(
    unfinished,
    { lanes: lanes.length, slots: slots.length, halt },
    world,
    draft,
  );
  // A task that is charged now may outrank these, so they wait for the next tick.
  const witnesses = builds.filter(({ isSplit }) => !isSplit);
  if (settleDoubts(witnesses, world, draft)) return;
  const allowanceOf = allowances(builds, lanes.length, world);
  const steps: Step[] = [
    ...builds.map((build, at): Step => {
      const { task, agent, tier } = build;
      const inLane = { task, agent, head, lane: lanes[at] ?? 0 };
      if (build.isSplit) return { kind: "split", ...inLane };
      return { kind: "build", ...inLane, tier, allowanceUsd: allowanceOf(build) };
    }),
    ...scripts.map((task, at): Step => ({ kind: "job", task, head, slot: slots[at] ?? 0 })),
  ];
  draft.plan.idle = halt ?? wait ?? draft.plan.idle;
  if (steps.length === 0) return;
  if (halt || !head) draft.waitUntil(halt?.until);
  else if (now - world.syncedAt > FRESH_MS && !incidents.remote) {
    if (!draft.has("sync")) draft.start({ kind: "sync" });
  } else if (!incidents.machine) for (const step of steps) draft.start(step);
  // While the machine is failing, one step at a time tests whether it works again.
  else if (steps[0] && !draft.steps.some(holdsLane)) draft.start(steps[0]);
}

/** The tasks that fit in the free lanes and slots, and the most telling reason why others do not start. */
function pickTasks(
  unfinished: TaskRecord[],
  { lanes, slots, halt }: { lanes: number; slots: number; halt?: Wait },
  world: World,
  draft: Draft,
): { builds: Build[]; scripts: Task[]; wait?: Wait } {
  const waitsForSlot = (record: TaskRecord) =>
    record.state.kind === "job" && !record.state.run && !backoffOf(record, world.now) && !draft.isBusy(record.id);
  const scripts = unfinished.filter(waitsForSlot).flatMap((record) => taskOf(record, world) ?? []);
  const inProgress = unfinished.filter(({ state }) => state.kind !== "ready" && state.kind !== "held");
  const scopes = inProgress.map((record) => taskOf(record, world)?.scope ?? []).filter((scope) => scope.length > 0);
  const isBudgetReserved = reservedUsd(world) > 0 && spareUsd(world) < LEAST_USD;
  const repaired = new Set<string>();
  const separate: Build[] = [];
  const later: Build[] = [];
  let wait: Wait | undefined;

  for (const task of inRankOrder(unfinished, world)) {
    if (separate.length >= lanes && (!task.run || scripts.length >= slots)) continue;
    const record = world.records.task(task.id);
    if (draft.isBusy(task.id) || (record && record.state.kind !== "ready")) continue;
    const found = readiness(task, record, world);
    if ("cause" in found) {
      if (found.until) draft.waitUntil(halt ? halt.until && Math.max(halt.until, found.until) : found.until);
      if (!wait || (found.pools && !wait.pools) || wait.cause === "no work") wait = found;
    } else if (!found.agent) {
      if (task.run) scripts.push(task);
    } else if (isBudgetReserved && world.host.isCapped(found.agent))
      wait = { cause: "budget", reason: "The rest of the day's dollars is reserved for running builds" };
    else if (record?.conflicts?.some((path) => repaired.has(path))) continue;
    else {
      for (const path of record?.conflicts ?? []) repaired.add(path);
      // Two changes to the same files would conflict, and the repair costs a builder run.
      const overlaps = scopes.some((scope) => scopesOverlap(scope, task.scope));
      // A task that may be what took the agent out must not be the one that tests it, or no other would ever run.
      const doubt = doubtOf(world.records.factory, task.id);
      const isSuspect = doubt?.agent === found.agent.name && !doubt.hasAgentWorked;
      const build = { task, agent: found.agent, tier: found.tier, isSplit: found.split !== undefined };
      (overlaps || isSuspect ? later : separate).push(build);
      if (!overlaps && task.scope.length > 0) scopes.push(task.scope);
    }
  }
  return { builds: [...separate, ...later].slice(0, lanes), scripts: scripts.slice(0, slots), wait };
}

/** The repair of a red base comes before every line. */
function inRankOrder(unfinished: TaskRecord[], world: World): Task[] {
  const { redBase } = world.records.factory;
  // After a push from elsewhere, a restart or a reload, the base may be green by now.
  const isStillRed = redBase?.commit === world.head && Boolean(redBase?.checkedAt);
  const repairs = unfinished.flatMap(
    (record) => (isStillRed && record.origin === "repair" && taskOf(record, world)) || [],
  );
  return repairs.length > 0 ? [...repairs, ...world.backlog.ranked] : world.backlog.ranked;
}

/** Each running build reserves what is left of its allowance. */
const reservedUsd = ({ running, host }: World): number =>
  running
    .map((step) => (step.kind === "build" ? (step.allowanceUsd ?? 0) - runningUsd(host, step.task.id) : 0))
    .reduce((sum, usd) => sum + Math.max(0, usd), 0);

const spareUsd = (world: World): number => remainingUsd(world.host, world.now) - reservedUsd(world);

/** Shares the day's spare dollars among the metered builds, and keeps one share back if a lane stays free. */
function allowances(builds: Build[], freeLanes: number, world: World): (build: Build) => number | undefined {
  const metered = builds.filter(({ agent }) => world.host.isCapped(agent));
  const share = spareUsd(world) / (metered.length + Number(freeLanes > builds.length));
  return (build) => {
    const spent = world.records.task(build.task.id)?.sinceRetry.meteredUsd ?? 0;
    const allowance = Math.min(world.config.budget.usd_per_task - spent, share);
    return metered.includes(build) ? Math.max(LEAST_USD, allowance) : undefined;
  };
}
