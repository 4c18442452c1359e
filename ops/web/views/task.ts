import type { Paths } from "../../../config/paths.ts";
import { interpretCommand } from "../../../daemon/control/ledger-commands.ts";
import type { TaskStatus } from "../../../daemon/plan/task-status.ts";
import { resolveTask } from "../../../daemon/tasks/resolve.ts";
import type { Event } from "../../../ledger/events/event.ts";
import type { Blocker } from "../../../ledger/events/task.ts";
import { landingOf } from "../../../ledger/records/task.ts";
import { describeEvent } from "../../status/describe-event.ts";
import type { LedgerFacts } from "../../status/facts.ts";
import { listStepLogs, readPatch, readTaskHistory } from "../../status/task-history.ts";
import { readLogTail } from "./log-tail.ts";

export type Action = "approve" | "retry" | "cancel" | "revert" | "rate";

export interface TaskView extends TaskStatus {
  /** The text under its line. */
  asked: string;
  proof: string[];
  /** If its line is split: each step, and where it is. */
  planSteps: TaskStatus[];
  actions: Action[];
  worthIt: boolean | null;
  steps: { seq: number; at: number; text: string; tone: "good" | "bad" | null; evidence: string | null }[];
  findings: (Blocker & { round: number; isOpen: boolean })[];
  /** The names of its logs, which are fetched by their index in this list. */
  logs: string[];
  /** The commit of its latest work, so that the page knows when to fetch the patch again. */
  work: string | null;
}

const LOG_BYTES = 200_000;
const PATCH_CHARACTERS = 300_000;

/** The commands that the daemon would accept now, and that would change something. */
export function listActions(task: string, { records, backlog, config }: LedgerFacts): Action[] {
  const state = records.task(task)?.state.kind ?? "ready";
  if (state === "landed") return ["rate", "revert"];
  const isAccepted = (kind: "approve" | "retry" | "cancel"): boolean => {
    try {
      return Boolean(interpretCommand({ kind, task }, records, backlog, config));
    } catch {
      return false;
    }
  };
  const hasEnded = state === "cancelled" || state === "reverted";
  return (["approve", "retry", "cancel"] as const).filter(
    (kind) => !(kind === "retry" && state === "ready") && !(kind === "cancel" && hasEnded) && isAccepted(kind),
  );
}

export async function buildTaskView(name: string, facts: LedgerFacts, paths: Paths): Promise<TaskView> {
  const { events, work, lastFailure: _, blockers, ...status } = await readTaskHistory(name, facts, paths);
  const reviews = events.filter((event) => event.kind === "review.finished");
  const last = reviews.findLast(({ verdict }) => verdict !== "none");
  return {
    ...status,
    asked: facts.backlog.byId.get(status.id)?.details ?? "",
    actions: listActions(status.id, facts),
    worthIt: landingOf(facts.records.task(status.id))?.worthIt ?? null,
    steps: events.flatMap((event) => {
      const text = describeEvent(event);
      const evidence = event.kind === "task.failed" ? event.evidence : null;
      return text ? [{ seq: event.seq, at: event.at, text, tone: toneOf(event), evidence }] : [];
    }),
    findings: reviews.flatMap((review) =>
      review.blockers.map((blocker) => ({
        ...blocker,
        round: review.round,
        isOpen: review === last && blockers.length > 0,
      })),
    ),
    logs: listStepLogs(events).map(({ step }) => step),
    work: work?.commit ?? null,
  };
}

function toneOf(event: Event): "good" | "bad" | null {
  // A new test is meant to fail on the old code.
  if (event.kind === "gate.finished" && event.purpose === "proof") return null;
  const result = "verdict" in event ? event.verdict : "outcome" in event ? event.outcome : event.kind;
  if (typeof result !== "string") return null;
  if (["passed", "approved", "deployed", "task.landed", "task.verified"].includes(result)) return "good";
  return ["failed", "blocked", "task.failed", "task.held", "task.reverted"].includes(result) ? "bad" : null;
}

export async function readTaskLog(
  name: string,
  index: number,
  { records, backlog }: LedgerFacts,
): Promise<string | null> {
  const log = listStepLogs(records.eventsOfTask(resolveTask(name, records, backlog)))[index];
  return log ? readLogTail(log.file, LOG_BYTES) : null;
}

export async function readTaskPatch(
  name: string,
  facts: LedgerFacts,
  paths: Paths,
): Promise<{ text: string; isCut: boolean }> {
  const patch = (await readPatch(await readTaskHistory(name, facts, paths), paths, facts.config)) ?? "";
  return { text: patch.slice(0, PATCH_CHARACTERS), isCut: patch.length > PATCH_CHARACTERS };
}
