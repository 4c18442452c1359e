import { scopesOverlap } from "../../backlog/scope.ts";
import type { Task } from "../../backlog/task.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { lacksFunds, withAllowances } from "../host/budget.ts";
import type { Draft } from "./draft.ts";
import { factoryWait, faultWait, readiness, taskOf } from "./readiness.ts";
import type { BuildStep, Step, Wait, World } from "./world.ts";

/** A builder starts from a head that was seen at most this long ago. */
const FRESH_MS = 5000;

type Build = Omit<BuildStep, "lane">;

/** Fills the free lanes and job slots, in rank order. */
export function planNewWork(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { config, records, now } = world;
  const { factory } = records;
  const halt = factoryWait(world);
  const isProbing = factory.incidents.machine !== undefined;
  // A worktree stays taken until the work in it is kept, also after a crash.
  const lanes = free(config.lanes, [
    ...draft.steps.map((step) => step.kind === "build" && step.lane),
    ...unfinished.map((record) => record.phase === "building" && record.turn?.lane),
  ]);
  const slots = free(config.jobs, [
    ...draft.steps.map((step) => step.kind === "job" && step.slot),
    ...unfinished.map((record) => record.phase === "job" && record.job?.slot),
  ]);
  const jobs = unfinished.filter((record) => record.phase === "job" && !record.job?.slot && !faultWait(record, now));
  const scripts: Task[] = jobs.flatMap((record) => (!draft.isBusy(record.id) && taskOf(record, world)) || []);
  const underWay = unfinished.filter(({ phase }) => phase !== "ready" && phase !== "held");
  const scopes = underWay.map((record) => taskOf(record, world)?.scope ?? []).filter((scope) => scope.length > 0);
  const [apart, overlapping]: [Build[], Build[]] = [[], []];
  let firstWait: Wait | undefined;

  for (const task of inOrder(unfinished, world)) {
    if (apart.length >= lanes.length && (!task.run || scripts.length >= slots.length)) continue;
    const record = records.task(task.id);
    if (draft.isBusy(task.id) || (record && record.phase !== "ready")) continue;
    const found = readiness(task, record, world);
    if ("cause" in found) {
      if (found.until) draft.wait(halt ? { until: halt.until && Math.max(halt.until, found.until) } : found);
      if (!firstWait || (found.pools && !firstWait.pools) || firstWait.cause === "no work") firstWait = found;
    } else if (!found.agent) scripts.push(task);
    else if (lacksFunds(found.agent, world))
      firstWait = { cause: "budget", reason: "Other builds hold the day's dollars" };
    else {
      // Two changes to the same files would conflict, and pay for a repair.
      const overlaps = scopes.some((scope) => scopesOverlap(scope, task.scope));
      (overlaps ? overlapping : apart).push({ kind: "build", task, agent: found.agent, tier: found.tier });
      if (!overlaps && task.scope.length > 0) scopes.push(task.scope);
    }
  }

  const builds = [...apart, ...overlapping]
    .slice(0, lanes.length)
    .map((build, at) => ({ ...build, lane: lanes[at] ?? 0 }));
  const steps: Step[] = [
    ...withAllowances(builds, lanes.length, world),
    ...scripts.slice(0, slots.length).map((task, at) => ({ kind: "job" as const, task, slot: slots[at] ?? 0 })),
  ];
  draft.plan.idle = halt ?? firstWait ?? draft.plan.idle;
  if (steps.length === 0) return;
  if (halt || !world.head) draft.wait(halt ?? {});
  else if (now - world.askedAt > FRESH_MS && !factory.incidents.remote) {
    if (!draft.has("sync")) draft.start({ kind: "sync" });
  } else if (!isProbing) for (const step of steps) draft.start(step);
  else if (steps[0] && !draft.has("build")) draft.start(steps[0]);
}

/** The repair of a red base comes before every line. */
function inOrder(unfinished: TaskRecord[], world: World): Task[] {
  const { redBase } = world.records.factory;
  // After a push from elsewhere, a restart or a reload, the base may be green by now.
  const isSure = redBase?.commit === world.head && Boolean(redBase?.checkedAt);
  const repairs = unfinished.flatMap((record) => (isSure && record.origin === "repair" && taskOf(record, world)) || []);
  return repairs.length > 0 ? [...repairs, ...world.backlog.ranked] : world.backlog.ranked;
}

/** The numbers from 1 to `count` that are not taken. */
const free = (count: number, taken: unknown[]): number[] =>
  Array.from({ length: count }, (_, index) => index + 1).filter((number) => !taken.includes(number));
