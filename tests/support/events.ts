// Builds event lists for tests that need no process and no database.
import { newFactory } from "../../ledger/records/factory.ts";
import { foldFactory } from "../../ledger/records/fold-factory.ts";
import { foldTask } from "../../ledger/records/fold-task.ts";
import { newRecord } from "../../ledger/records/task.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";

export const NOW = Date.UTC(2030, 0, 1);
export const HEAD = "a".repeat(40);

const author = { agent: "haiku", vendor: "anthropic", model: "haiku" };
const workOf = (task) => ({ base: HEAD, commit: `work of ${task}` });
const size = { files: 1, added: 1, removed: 0, substance: "code" };

export const buildStarted = (task, fields) => {
  const line = { title: task, wording: "current", lineTier: "T1", tier: "T1" };
  return { kind: "build.started", task, ...line, ...author, attempt: 1, lane: 1, commit: HEAD, log: "log", ...fields };
};
export const buildFinished = (task, fields) => {
  const run = { pool: "claude", outcome: { kind: "finished" }, durationMs: 1, log: "log" };
  return { kind: "build.finished", task, ...author, ...run, attempt: 1, lane: 1, ...fields };
};
export const workKept = (task, fields) => ({ kind: "work.kept", task, lane: 1, work: workOf(task), ...fields });
/** A whole run of a builder. `fields` describe how it ended. */
export const built = (task, fields) => [buildStarted(task), buildFinished(task, fields), workKept(task)];
export const contractPassed = (task, reviewReasons = []) => {
  return { kind: "contract.passed", task, size, reviewReasons, rules: "current", durationMs: 1 };
};
export const queued = (task) => [...built(task), contractPassed(task), { kind: "review.skipped", task, reason: "" }];
export const needsReview = (task) => [...built(task), contractPassed(task, ["pay.js is in a zone"])];
export const readyForReview = (task) => [
  ...needsReview(task),
  { kind: "review.wanted", task },
  { kind: "precheck.passed", task, gates: [{ gate: "test", tail: "" }] },
];
export const reviewFinished = (task, verdict, fields) => {
  const blockers = verdict === "blocked" ? [{ id: "B1", file: "pay.js", claim: "It pays twice", finders: [] }] : [];
  return { kind: "review.finished", task, round: 1, verdict, agent: "gpt", blockers, improvements: 0, ...fields };
};
/** Two failures with the same `signature` are the same diff failing in the same way. */
export const failed = (task, signature, fields) => {
  const failure = { stage: "gate", topic: "test", reason: "Gate test failed", evidence: "output" };
  return { kind: "task.failed", task, attempt: 1, signature, ...failure, ...fields };
};
export const faulted = (task, counted = true) => ({ kind: "task.faulted", task, reason: "No disk", counted });
export const conflicted = (task) => ({ kind: "task.conflicted", task, files: ["a.js"], commit: HEAD });
export const held = (task, cause) => ({ kind: "task.held", task, cause, reason: "Held" });
export const landed = (task) => ({ kind: "task.landed", task, title: task, commit: "b".repeat(40), durationMs: 1 });
export const byOwner = (kind, task, fields) => ({ kind, task, title: task, ...fields });
export const jobStarted = (task, repeatable = false) => {
  const line = { title: task, wording: "current", lineTier: "T1" };
  return { kind: "job.started", task, ...line, job: { command: "crawl", repeatable }, slot: 1, commit: HEAD, log: "" };
};
export const jobFinished = (task, outcome) => {
  return { kind: "job.finished", task, outcome, report: `The job ${outcome}\noutput`, work: workOf(task) };
};
export const trouble = (cause) => ({ kind: "trouble.began", cause, reason: `No ${cause}`, next: "Wait" });
export const headMoved = { kind: "head.moved", branch: "main", commit: HEAD };
export const baseGreen = { kind: "base.green", commit: HEAD };
export const baseRed = { kind: "base.red", commit: HEAD, gate: "test", reason: "Gate test failed", evidence: "" };

/** Folds the events, which may be nested in lists. Each happens at `NOW` unless it has an `at`. */
export function recordsOf(...events) {
  const tasks = new Map();
  let factory = newFactory();
  for (const [index, fields] of events.flat(Number.POSITIVE_INFINITY).entries()) {
    const event = { seq: index + 1, at: NOW, ...fields };
    factory = foldFactory(factory, event);
    if (event.task) tasks.set(event.task, foldTask(tasks.get(event.task) ?? newRecord(event.task), event));
  }
  return {
    factory,
    task: (id) => tasks.get(id),
    unfinished: () => [...tasks.values()].filter((record) => !hasEnded(record.state.kind)),
  };
}
