import type { BacklogTask } from "../../backlog/snapshot.ts";
import { shortCommit } from "../../common/format.ts";
import type { Tier } from "../../config/tiers.ts";
import { titleOf } from "../../gates/land/commit-message.ts";
import { findSubjectProblem } from "../../gates/land/subject.ts";
import { type Evidence, evidenceOf } from "../../ledger/records/evidence.ts";
import { hasLanded, isWithdrawn, landingOf, owesTick, type TaskRecord } from "../../ledger/records/task.ts";
import type { ActiveState, Held, Ready, StateKind } from "../../ledger/records/task-state.ts";
import { gatingIncident, isBaseGated, isParked, pushIncident } from "./blockers.ts";
import { backoffWait, factoryWait, readiness, redBaseWait, taskOf } from "./readiness.ts";
import { repairWait } from "./turns.ts";
import type { Facts, Wait } from "./world.ts";

/** A task's state as the owner sees it. */
export type StatusState = Exclude<StateKind, "job"> | "waiting";

/** Where a task is, why, and the next step. These are the fields of a task in `status --json`. */
export interface TaskStatus {
  id: string;
  title: string;
  state: StatusState;
  attempts: number;
  reason: string | null;
  /** The command, or the edit, that moves it on. */
  next: string | null;
  /** For a held task, what the owner needs in order to decide. */
  details: string | null;
  /** What its builder said last. */
  summary: string | null;
  /** What a landing rests on. */
  evidence: Evidence | null;
  commit: string | null;
  /** When a wait ends by itself, in epoch milliseconds. */
  until: number | null;
  tier: Tier | null;
  /** For a step, the line that it is listed under. */
  stepOf: string | null;
  agent: string | null;
  lane: number | null;
  /** When it last changed. */
  since: number | null;
}

type Explanation = { state: StatusState } & Partial<Wait>;

/** The open lines in rank order, then the other unfinished tasks, then the finished ones given. */
export function taskStatuses(facts: Facts, finished: TaskRecord[], isDaemonUp: boolean): TaskStatus[] {
  const { backlog, records } = facts;
  const unfinished = records.unfinished();
  const known = new Map([...finished, ...unfinished].map((record) => [record.id, record]));
  const unlisted = [...unfinished, ...finished].filter((record) => backlog.byId.get(record.id)?.done !== false);
  return [
    ...backlog.ranked.map(({ id }) => taskStatusOf(id, known.get(id) ?? records.task(id), facts, isDaemonUp)),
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
  const stored = record?.state;
  return {
    id,
    title: (hasLanded(record) ? record?.title : line?.title) ?? record?.title ?? id,
    state,
    attempts: record?.totals.attempts ?? 0,
    reason: reason ?? null,
    next: next ?? null,
    details: (record?.state.kind === "held" && record.state.details) || null,
    summary: record?.summary ?? null,
    evidence: record && landingOf(record) ? evidenceOf(record) : null,
    commit: landingOf(record)?.commit ?? null,
    until: until ?? null,
    tier: line?.tier ?? record?.line?.tier ?? null,
    stepOf: line?.stepOf ?? null,
    agent: (stored?.kind === "planning" ? stored.agent : record?.builder?.agent) ?? null,
    lane: stored && "lane" in stored ? stored.lane : null,
    since: record?.updatedAt ?? null,
  };
}

function explain(
  line: BacklogTask | undefined,
  record: TaskRecord | undefined,
  facts: Facts,
  isDaemonUp: boolean,
): Explanation {
  const state = record?.state;
  if (!record || !state || state.kind === "ready") return explainReady(line, record, facts, isDaemonUp);
  switch (state.kind) {
    case "held":
      return { state: "held", reason: state.reason, next: nextForHeld(record, state, line, facts) };
    case "cancelled":
    case "reverted":
      return {
        state: state.kind,
        reason: state.reason,
        next: isWithdrawn(record) ? undefined : nextToRetry(record, line),
      };
    case "landed":
    case "verified":
      return {
        state: state.kind,
        reason: isOpenAgain(line, record) ? describeOpenAgain(record) : describeRevertedStep(record, facts),
      };
    default:
      return explainInProgress(record, state, facts, isDaemonUp);
  }
}

function explainReady(
  line: BacklogTask | undefined,
  record: TaskRecord | undefined,
  facts: Facts,
  isDaemonUp: boolean,
): Explanation {
  const task = record ? taskOf(record, facts) : line;
  if (!task || line?.done)
    return { state: "cancelled", reason: line ? "Its line was ticked by hand" : "Its line has gone" };
  const found = readiness(task, record, facts);
  const wait = "cause" in found ? found : factoryWait(facts);
  if (wait) return { ...wait, state: line?.problem ? "held" : "waiting" };
  const sentBack = record?.state.kind === "ready" ? record.state.reason : undefined;
  if (isDaemonUp) return { state: "ready", reason: sentBack ?? "It waits for a free lane" };
  return { state: "ready", reason: sentBack ?? "The daemon is not running", next: "nightmill start" };
}

function explainInProgress(
  record: TaskRecord,
  active: Exclude<ActiveState, Ready>,
  facts: Facts,
  isDaemonUp: boolean,
): Explanation {
  const state = active.kind === "job" ? "waiting" : active.kind;
  const { factory } = facts.records;
  const wait = (isParked(record, facts) ? redBaseWait(facts) : undefined) ?? backoffWait(record, facts.now);
  if (wait) return { state, reason: wait.reason, next: wait.next, until: wait.until };
  const incident = state === "queued" ? (gatingIncident(record, facts) ?? pushIncident(factory)) : undefined;
  if (incident) return { state, reason: incident.reason, next: incident.next };
  if (!isDaemonUp) return { state, reason: "The daemon stopped here; the work is kept", next: "nightmill start" };
  if (active.kind === "planning") return { state, reason: "A planner is splitting it into steps" };
  if (active.kind === "building") return { state, reason: "A builder is at work" };
  const turn = "isRunning" in active && active.isRunning ? undefined : repairWait(record, facts);
  if (turn) return { state: active.kind === "queued" ? state : "waiting", reason: turn.reason };
  if (active.kind === "queued") return { state, reason: "It is in the merge queue" };
  if (active.kind === "job")
    return { state, reason: `Its job ${active.run ? "is running" : "waits for a slot"}: ${active.job.command}` };
  if (active.kind === "reviewing" && active.gates) {
    return active.isRunning
      ? { state, reason: "Its change is being reviewed" }
      : {
          state: "waiting",
          reason: `It ${active.gates.length > 0 ? "has passed the gates, and " : ""}waits for another review to end`,
        };
  }
  if (active.isRunning || !record.contract) return { state, reason: "Its change is being checked" };
  const awaited = isBaseGated(factory) ? "another change's gates to end" : `the gates' result on ${factory.branch}`;
  return { state: "waiting", reason: `It is built, and waits for ${awaited}` };
}

/** A line with a commit of its own stays landed when one of its steps is taken back. */
function describeRevertedStep({ split }: TaskRecord, { records }: Facts): string | undefined {
  const step = split?.completed?.find((id) => records.task(id)?.state.kind === "reverted");
  return step && `Its step ${step} is reverted`;
}

/** Whether the owner has unticked, or typed again, the line of a task that has landed. */
export const isOpenAgain = (line: BacklogTask | undefined, record: TaskRecord | undefined): boolean =>
  hasLanded(record) && line?.done === false && !line.research && (line.tracked || !owesTick(record));

export const describeOpenAgain = (record: TaskRecord): string =>
  `${record.id} has landed already, in ${shortCommit(landingOf(record)?.commit ?? "")}, and is not built again. Tick the line, or give it a new id to have it built.`;

function nextForHeld(record: TaskRecord, { cause }: Held, line: BacklogTask | undefined, { config }: Facts): string {
  const { id, origin } = record;
  if (cause === "approval" || cause === "subject") {
    const needsSubject = findSubjectProblem(record, titleOf(record, line), config.commit.subject);
    return `nightmill approve ${id}${needsSubject ? ' --subject "<the subject>"' : ""}`;
  }
  if (cause === "question") return `nightmill retry ${id} --note "<your answer>"`;
  if (cause === "plan")
    return `Reword its line or split it yourself, then: nightmill retry ${id} --note "<how to split it>"`;
  if (cause === "unfinished")
    return `Tick, split or reword its line, then if needed: nightmill retry ${id} --note "<what to do>"`;
  if (origin === "owner" || origin === "revert")
    return `Fix it on a branch and run \`nightmill land\`, then: nightmill cancel ${id}`;
  if (origin === "merge") return `Merge it by hand and push, then: nightmill cancel ${id}`;
  return `nightmill retry ${id}`;
}

function nextToRetry({ id, origin }: TaskRecord, line: BacklogTask | undefined): string {
  if (origin !== "line" || line?.done === false) return `nightmill retry ${id}`;
  return `${line ? `Untick it in ${line.file}` : "Put its line back"}, then run: nightmill retry ${id}`;
}
