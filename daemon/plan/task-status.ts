import type { BacklogTask } from "../../backlog/snapshot.ts";
import { shortCommit } from "../../common/phrases.ts";
import type { Tier } from "../../config/tiers.ts";
import { hasLanded, type Phase, type TaskRecord } from "../../ledger/records/task.ts";
import { gatingTrouble, isParked, pushTrouble } from "./blocks.ts";
import { factoryWait, faultWait, readiness, redBaseWait, taskOf } from "./readiness.ts";
import type { Facts, Wait } from "./world.ts";

export type StatusState = Exclude<Phase, "job"> | "waiting";

/** Where a task stands, why, and the next step. */
export interface TaskStatus {
  id: string;
  title: string;
  state: StatusState;
  attempts: number;
  reason: string | null;
  /** The command, or the edit, that moves it on. */
  next: string | null;
  commit: string | null;
  /** When a wait ends by itself, in epoch milliseconds. */
  until: number | null;
  tier: Tier | null;
  agent: string | null;
  lane: number | null;
  /** Since when it has stood so. */
  since: number | null;
}

const UNDER_WAY: Partial<Record<Phase, string>> = {
  building: "A builder is at work",
  checking: "Its change is being checked",
  reviewing: "Its change is being reviewed",
  queued: "It is in the land queue",
};

/** The unfinished tasks and the open lines, in rank order, and then the finished ones given. */
export function taskStatuses(facts: Facts, finished: TaskRecord[], isDaemonUp: boolean): TaskStatus[] {
  const { backlog, records } = facts;
  const unfinished = records.unfinished();
  const known = new Map([...finished, ...unfinished].map((record) => [record.id, record]));
  const unlisted = [...unfinished, ...finished].filter((record) => backlog.byId.get(record.id)?.done !== false);
  return [
    ...backlog.ranked.map((line) =>
      taskStatusOf(line.id, known.get(line.id) ?? records.task(line.id), facts, isDaemonUp),
    ),
    ...unlisted.map((record) => taskStatusOf(record.id, record, facts, isDaemonUp)),
  ];
}

export function taskStatusOf(
  id: string,
  record: TaskRecord | undefined,
  facts: Facts,
  isDaemonUp: boolean,
): TaskStatus {
  const line = facts.backlog.byId.get(id);
  const { state, reason, next, until } = explain(line, record, facts, isDaemonUp);
  return {
    id,
    title: (hasLanded(record) ? record?.title : line?.title) ?? record?.title ?? id,
    state,
    attempts: record?.attempts ?? 0,
    reason: reason ?? null,
    next: next ?? null,
    commit: record?.commit ?? null,
    until: until ?? null,
    tier: line?.tier ?? record?.lineTier ?? null,
    agent: record?.builder?.agent ?? null,
    lane: (record?.phase === "building" && record.turn?.lane) || null,
    since: record?.updatedAt ?? null,
  };
}

type Explanation = { state: StatusState } & Partial<Wait>;

function explain(
  line: BacklogTask | undefined,
  record: TaskRecord | undefined,
  facts: Facts,
  isDaemonUp: boolean,
): Explanation {
  const start = isDaemonUp ? undefined : "nightmill start";
  if (!record || record.phase === "ready") {
    const task = record ? taskOf(record, facts) : line;
    if (!task || line?.done)
      return { state: "cancelled", reason: line ? "Its line was ticked by hand" : "Its line has gone" };
    const found = readiness(task, record, facts);
    const wait = "cause" in found ? found : factoryWait(facts);
    if (wait) return { ...wait, state: line?.problem ? "held" : "waiting" };
    return {
      state: "ready",
      reason: record?.reason ?? (isDaemonUp ? "It waits for a free lane" : "The daemon is not running"),
      next: start,
    };
  }
  const { phase, reason } = record;
  if (phase === "held") return { state: phase, reason, next: answerTo(record) };
  if (phase === "cancelled" || phase === "reverted")
    return { state: phase, reason, next: record.withdrawn ? undefined : retryOf(record, line) };
  if (phase === "landed" || phase === "verified")
    return { state: phase, reason: isOpenAgain(line, record) ? openAgain(record) : undefined };
  const blocked = phase === "queued" ? (gatingTrouble(record, facts) ?? pushTrouble(facts.records.factory)) : undefined;
  const wait = (isParked(record, facts) ? redBaseWait(facts) : undefined) ?? faultWait(record, facts.now) ?? blocked;
  const state = phase === "job" ? "waiting" : phase;
  if (wait) return { state, reason: wait.reason, next: wait.next, until: "until" in wait ? wait.until : undefined };
  if (!isDaemonUp) return { state, reason: "The daemon stopped here; the work is kept", next: start };
  return {
    state,
    reason:
      UNDER_WAY[phase] ?? `Its job ${record.job?.slot ? "is running" : "waits for a slot"}: ${record.job?.command}`,
  };
}

export const isOpenAgain = (line: BacklogTask | undefined, record: TaskRecord | undefined): boolean =>
  hasLanded(record) && line?.done === false && (line.tracked || record?.ticked === true);

export const openAgain = ({ id, commit }: TaskRecord): string =>
  `${id} has landed already, in ${shortCommit(commit ?? "")}, and is not built again. Tick the line, or give it a new id to have it built.`;

function answerTo({ id, hold, origin }: TaskRecord): string {
  if (hold === "approval") return `nightmill approve ${id}`;
  if (hold === "question") return `nightmill retry ${id} --note "<your answer>"`;
  if (origin === "owner" || origin === "revert")
    return `Mend it on a branch and run \`nightmill land\`, then: nightmill cancel ${id}`;
  if (origin === "merge") return `Merge it by hand and push, then: nightmill cancel ${id}`;
  return `nightmill retry ${id}`;
}

function retryOf({ id, origin }: TaskRecord, line: BacklogTask | undefined): string {
  const first =
    origin !== "line" || line?.done === false ? "" : `${line ? "Open its box" : "Put its line back"}, then: `;
  return `${first}nightmill retry ${id}`;
}
