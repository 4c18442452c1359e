import { RESEARCH_FILE } from "../../backlog/task.ts";
import { type TaskStatus, taskStatusOf } from "../../daemon/plan/task-status.ts";
import type { Facts } from "../../daemon/plan/world.ts";
import { preregistrationPath } from "../../daemon/research/files.ts";
import { type ResearchQuestion, verdictOn } from "../../daemon/research/questions.ts";
import { closes } from "../../daemon/research/record.ts";
import type {
  Classification,
  DataRun,
  Measurement,
  Preregistration,
  ResearchVerdict,
  ResultClass,
} from "../../ledger/events/research.ts";

/** `classified` and `suspected bug` wait for a verdict; `held` needs the owner for another reason. */
export type Stage =
  "preregistering" | "analysing" | "measuring" | "held" | "classified" | "suspected bug" | "closed" | "withdrawn";

/** A research question as the owner is shown it. Its texts come from people and models, and need escaping. */
export interface QuestionView {
  id: string;
  title: string;
  stage: Stage;
  /** Each reopening starts another. */
  round: number;
  /** Why it stands where it does, while it has no result. */
  reason: string | null;
  preregistration: (Preregistration & { hash: string; commit: string; path: string }) | null;
  /** Every job that could read the data, over all rounds. */
  runs: (Omit<DataRun, "outcome"> & { outcome: NonNullable<DataRun["outcome"]> | "running" })[];
  /** Of the present round. A degenerate one has no interval. */
  result: (Measurement & { run: number; interval: NonNullable<Classification["interval"]> | null }) | null;
  /** Null for a degenerate result, which has only an explanation. */
  class: ResultClass | null;
  explanation: string | null;
  requiredN: number | null;
  /** The last one given. */
  verdict: ResearchVerdict | null;
  /** The command, or the edit, that moves it on. */
  next: string | null;
  updatedAt: number | null;
}

const STAGES = { preregister: "preregistering", analyse: "analysing", measure: "measuring" } as const;

/** The questions of RESEARCH.md, in its order. */
export function listQuestionViews(facts: Facts, isDaemonUp = true): QuestionView[] {
  return [...(facts.backlog.research?.questions.values() ?? [])].map((question) =>
    buildQuestionView(question, facts, isDaemonUp),
  );
}

export function buildQuestionView(question: ResearchQuestion, facts: Facts, isDaemonUp: boolean): QuestionView {
  const { id, title } = question.line;
  const { round, registered, runs, result, updatedAt } = question.record;
  const measurement = runs.find(({ number }) => number === result?.run)?.measurement;
  const isRunning = (run: DataRun) => {
    const state = facts.records.task(run.task)?.state;
    return isDaemonUp && run === runs.at(-1) && state?.kind === "job" && state.run;
  };
  const { stage, reason = null, next = null } = progressOf(question, facts, isDaemonUp);
  return {
    id,
    title,
    stage,
    round,
    reason,
    preregistration: registered
      ? { ...registered.rule, hash: registered.hash, commit: registered.commit, path: preregistrationPath(id) }
      : null,
    runs: runs.map((run) => ({ ...run, outcome: run.outcome ?? (isRunning(run) ? "running" : "cut-short") })),
    result: result && measurement ? { ...measurement, run: result.run, interval: result.interval ?? null } : null,
    class: result?.class ?? null,
    explanation: result?.explanation ?? null,
    requiredN: result?.requiredN ?? null,
    verdict: verdictOn(question) ?? null,
    next,
    updatedAt: updatedAt ?? null,
  };
}

type Progress = { stage: Stage } & Partial<Pick<TaskStatus, "reason" | "next">>;

function progressOf(question: ResearchQuestion, facts: Facts, isDaemonUp: boolean): Progress {
  const { line, record, steps } = question;
  const verdict = `nightmill verdict ${line.id}`;
  if (closes(verdictOn(question))) return { stage: "closed" };
  if (line.done)
    return { stage: "withdrawn", reason: "Its line was ticked by hand, which does not count as a verdict" };
  if (line.problem) return { stage: "held", reason: line.problem, next: `Edit ${RESEARCH_FILE}:${line.line}` };
  if (record.result?.class) return { stage: "classified", next: `${verdict} confirm` };
  if (record.result) return { stage: "suspected bug", next: `${verdict} reopen` };
  for (const { id, done, research } of steps) {
    const { state, reason, next } = taskStatusOf(id, facts.records.task(id), facts, isDaemonUp);
    if (done || !research || state === "landed" || state === "verified") continue;
    const isStuck = ["held", "cancelled", "reverted"].includes(state);
    return { stage: isStuck ? "held" : STAGES[research.step], reason, next };
  }
  return { stage: "measuring", reason: "Its result is not in the ledger", next: `${verdict} revise` };
}

export const awaitsVerdict = ({ stage }: QuestionView): boolean => stage === "classified" || stage === "suspected bug";
