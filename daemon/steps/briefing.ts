import prettyMs from "pretty-ms";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { listProtectedHere } from "../../gates/contract/protection/protection.ts";
import { carryOver } from "../../gates/land/merge/carry-over.ts";
import type { Merger } from "../../gates/land/merge/merger.ts";
import { describeSubjectRule } from "../../gates/land/subject.ts";
import type { Briefing } from "../../lanes/executor/prompt.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { lessonsFor } from "../lessons/lessons-file.ts";
import type { StepOf } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { otherStepsOf } from "../split/goal-briefing.ts";

const PREREQUISITES_MAX = 10;
const EARLIER_EVENTS_MAX = 10;
const RETOLD_CHARACTERS = 1000;

export interface BriefingNeeds {
  ledger: Ledger;
  config: Config;
  paths: Pick<Paths, "checkout">;
  clone: Clone;
  merger: Merger;
  facts(): Facts;
}

/** All that a builder is told. `record` is the task as it was before this run started. */
export async function briefingFor(
  needs: BriefingNeeds,
  { task, head }: StepOf<"build">,
  record: TaskRecord,
  signal: AbortSignal,
): Promise<Briefing> {
  const { ledger, config, clone } = needs;
  const { redBase } = ledger.factory;
  const baseFailure = record.origin === "repair" && redBase ? { kind: "failure" as const, ...redBase } : undefined;
  const feedback = record.feedback ?? baseFailure;
  const { subject } = config.commit;
  const otherSteps = otherStepsOf(task, needs.facts());
  const waitedFor = task.after.filter((id) => !otherSteps.some((step) => step.id === id));
  return {
    task,
    otherSteps: otherSteps.map((step) => ({ ...step, summary: step.summary && shorten(step.summary) })),
    gates: config.gates,
    setup: config.setup,
    timeLimit: prettyMs(config.limits.build, { verbose: true }),
    protectedPaths: await listProtectedHere({ objects: clone.objects, base: head, config, task }),
    subjectRule: subject && describeSubjectRule(subject),
    lessons: lessonsFor(needs.paths.checkout, task),
    prerequisites: waitedFor.slice(-PREREQUISITES_MAX).map((id) => {
      const done = ledger.task(id);
      const title = needs.facts().backlog.byId.get(id)?.title ?? done?.title ?? id;
      return { title, summary: done?.summary && shorten(done.summary) };
    }),
    earlierRuns: record.totals.runs > 0 ? describeEarlierRuns(ledger, task.id, record.feedback?.reason) : [],
    continues: record.work !== undefined && record.work.commit !== record.work.base,
    reworded: record.line?.contentHash !== task.contentHash,
    carried: await carryOver(needs, record.work, head, signal),
    feedback,
    failureLog: feedback?.kind === "failure" ? findLog(ledger, task.id, feedback.evidence) : undefined,
    ownerNotes: record.ownerNotes ?? [],
  };
}

/** It goes by the evidence, which is told again after a builder that failed before it got that far. */
function findLog(ledger: Ledger, task: string, evidence: string): string | undefined {
  const sql = "SELECT * FROM events INDEXED BY events_by_task WHERE task = ? AND kind = 'task.failed' ORDER BY seq";
  const ofGates = ledger.events<"task.failed">(sql, task).filter(({ stage }) => stage === "gate");
  return [...ledger.latest("base.red", 1), ...ofGates].findLast((event) => event.evidence === evidence)?.log;
}

function describeEarlierRuns(ledger: Ledger, task: string, lastFailure?: string): string[] {
  const sql = "SELECT * FROM events WHERE task = ? AND kind IN ('build.finished', 'task.failed') ORDER BY seq";
  const lines = ledger.events<"build.finished" | "task.failed">(sql, task).flatMap((event) => {
    if (event.kind === "task.failed") return `Attempt ${event.attempt} failed: ${event.reason}`;
    return event.summary ? `A builder said: ${shorten(event.summary)}` : [];
  });
  // The last failure has a section of its own.
  return lines.filter((line) => !lastFailure || !line.endsWith(lastFailure)).slice(-EARLIER_EVENTS_MAX);
}

const shorten = (text: string): string =>
  text.length > RETOLD_CHARACTERS ? `${text.slice(0, RETOLD_CHARACTERS)}…` : text;
