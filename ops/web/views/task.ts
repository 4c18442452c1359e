import type { Paths } from "../../../config/paths.ts";
import { interpretCommand } from "../../../daemon/control/ledger-commands.ts";
import type { TaskStatus } from "../../../daemon/plan/task-status.ts";
import { resolveTask } from "../../../daemon/tasks/resolve.ts";
import type { Event } from "../../../ledger/events/event.ts";
import type { Blocker } from "../../../ledger/events/task.ts";
import { landingOf } from "../../../ledger/records/task.ts";
import { describeEvent } from "../../status/describe-event.ts";
import type { LedgerFacts } from "../../status/facts.ts";
import { logsOf, patchOf, storyOf } from "../../status/task-history.ts";
import { logTail } from "./log-tail.ts";

export type Action = "approve" | "retry" | "cancel" | "revert" | "rate";

export interface TaskView extends TaskStatus {
  details: string;
  actions: Action[];
  worthIt: boolean | null;
  steps: { seq: number; at: number; text: string; tone: "good" | "bad" | null; evidence: string | null }[];
  findings: (Blocker & { round: number; isOpen: boolean })[];
  /** The names of its logs, which are fetched by their place in this list. */
  logs: string[];
  /** Changes when its work does. */
  work: string | null;
}

const LOG_BYTES = 200_000;
const PATCH_CHARACTERS = 300_000;

/** The answers that the factory would take now, and that would change something. */
export function actionsFor(task: string, { records, backlog }: LedgerFacts): Action[] {
  const state = records.task(task)?.state.kind ?? "ready";
  if (state === "landed") return ["rate", "revert"];
  const isTaken = (kind: "approve" | "retry" | "cancel"): boolean => {
    try {
      return Boolean(interpretCommand({ kind, task }, records, backlog));
    } catch {
      return false;
    }
  };
  const hasEnded = state === "cancelled" || state === "reverted";
  return (["approve", "retry", "cancel"] as const).filter(
    (kind) => !(kind === "retry" && state === "ready") && !(kind === "cancel" && hasEnded) && isTaken(kind),
  );
}

export async function taskView(name: string, facts: LedgerFacts, paths: Paths): Promise<TaskView> {
  const { events, work, evidence: _, blockers, ...standing } = await storyOf(name, facts, paths);
  const reviews = events.filter((event) => event.kind === "review.finished");
  const last = reviews.findLast(({ verdict }) => verdict !== "none");
  return {
    ...standing,
    details: facts.backlog.byId.get(standing.id)?.details ?? "",
    actions: actionsFor(standing.id, facts),
    worthIt: landingOf(facts.records.task(standing.id))?.worthIt ?? null,
    steps: events.flatMap((event) => {
      const [text, evidence] = [describeEvent(event), event.kind === "task.failed" ? event.evidence : null];
      return text ? [{ seq: event.seq, at: event.at, text, tone: toneOf(event), evidence }] : [];
    }),
    findings: reviews.flatMap((review) =>
      review.blockers.map((blocker) => ({
        ...blocker,
        round: review.round,
        isOpen: review === last && blockers.length > 0,
      })),
    ),
    logs: logsOf(events).map(({ step }) => step),
    work: work?.commit ?? null,
  };
}

function toneOf(event: Event): "good" | "bad" | null {
  const result = "verdict" in event ? event.verdict : "outcome" in event ? event.outcome : event.kind;
  if (typeof result !== "string") return null;
  if (["passed", "approved", "deployed", "task.landed", "task.verified"].includes(result)) return "good";
  return ["failed", "blocked", "task.failed", "task.held", "task.reverted"].includes(result) ? "bad" : null;
}

export async function taskLog(name: string, place: number, { records, backlog }: LedgerFacts): Promise<string | null> {
  const log = logsOf(records.eventsOfTask(resolveTask(name, records, backlog)))[place];
  return log ? logTail(log.file, LOG_BYTES) : null;
}

export async function taskPatch(
  name: string,
  facts: LedgerFacts,
  paths: Paths,
): Promise<{ text: string; isCut: boolean }> {
  const patch = (await patchOf(await storyOf(name, facts, paths), paths)) ?? "";
  return { text: patch.slice(0, PATCH_CHARACTERS), isCut: patch.length > PATCH_CHARACTERS };
}
