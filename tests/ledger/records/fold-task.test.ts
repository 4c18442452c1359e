import { expect, test } from "vitest";
import {
  buildFinished,
  buildStarted,
  built,
  byOwner,
  conflicted,
  failed,
  faulted,
  held,
  jobFinished,
  jobStarted,
  landed,
  needsReview,
  queued,
  readyForReview,
  recordsOf,
  reviewFinished,
  workKept,
} from "../../support/events.ts";

const recordAfter = (events) => recordsOf(events).task("a");
const stateOf = (record) => record.state.kind;

const cancelled = byOwner("task.cancelled", "a", { reason: "You cancelled it" });
const retried = (fields) => byOwner("task.retried", "a", fields);
const approved = byOwner("task.approved", "a");
const withdrawn = { kind: "task.withdrawn", task: "a", reason: "Its line has gone" };
const restored = { kind: "task.restored", task: "a" };
const reverted = { kind: "task.reverted", task: "a", commit: "c".repeat(40), byHand: true };
const jobRequested = { kind: "job.requested", task: "a", job: { command: "crawl", repeatable: false } };
const handedOff = [buildStarted("a"), jobRequested, buildFinished("a"), workKept("a")];
const filed = (origin, work) => ({ kind: "task.filed", task: "a", origin, title: "a", work });
const ownerWork = filed("owner", { base: "x", commit: "y" });

test.each([
  ["a builder starts", [buildStarted("a")], "building"],
  ["the builder exits, and its work is not saved yet", [buildStarted("a"), buildFinished("a")], "building"],
  ["its work is saved", built("a"), "checking"],
  ["a crash ends the builder", [buildStarted("a"), workKept("a")], "ready"],
  ["the builder is out of quota", built("a", { outcome: { kind: "out-of-quota", reason: "" } }), "ready"],
  ["the builder asks a question", built("a", { question: "Which?" }), "held"],
  ["the builder hands off a job", handedOff, "job"],
  ["that job fails", [handedOff, jobStarted("a"), jobFinished("a", "failed")], "ready"],
  ["a run: script passes", [jobStarted("a"), jobFinished("a", "passed")], "checking"],
  ["a run: script fails", [jobStarted("a"), jobFinished("a", "failed")], "held"],
  ["a run: script is cut short", [jobStarted("a"), jobFinished("a", "cut-short")], "held"],
  ["a repeatable script is cut short", [jobStarted("a", true), jobFinished("a", "cut-short")], "job"],
  ["the contract passes, with a review to come", needsReview("a"), "checking"],
  ["the gates pass before the review", readyForReview("a"), "reviewing"],
  ["the review gives no verdict", [readyForReview("a"), reviewFinished("a", "none")], "reviewing"],
  ["the review approves", [readyForReview("a"), reviewFinished("a", "approved")], "queued"],
  ["the review blocks", [readyForReview("a"), reviewFinished("a", "blocked"), failed("a", "1")], "ready"],
  ["no review is needed", queued("a"), "queued"],
  ["a gate fails", [queued("a"), failed("a", "1")], "ready"],
  ["it conflicts", [queued("a"), conflicted("a")], "ready"],
  ["the machine fails it", [queued("a"), faulted("a")], "queued"],
  ["its line is reworded", [queued("a"), { kind: "task.reworded", task: "a" }], "ready"],
  ["it lands", [queued("a"), landed("a")], "landed"],
  ["it is reverted", [landed("a"), reverted], "reverted"],
  ["the owner approves held work", [readyForReview("a"), held("a", "approval"), approved], "queued"],
  ["the owner approves a proposed line", [approved], "ready"],
  ["the owner files commits", [ownerWork], "queued"],
  ["a repair is filed", [filed("repair")], "ready"],
  ["a step ends after a cancel", [buildStarted("a"), cancelled, buildFinished("a"), workKept("a")], "cancelled"],
  ["a push ends after a cancel", [queued("a"), cancelled, landed("a")], "landed"],
  ["a step ends after the landing", [queued("a"), landed("a"), failed("a", "1")], "landed"],
  ["its line goes", [queued("a"), withdrawn], "cancelled"],
  ["its line goes and returns", [queued("a"), withdrawn, restored], "queued"],
  ["a held task's line goes and returns", [queued("a"), held("a", "landing"), withdrawn, restored], "held"],
  [
    "the builder finishes while its line is gone",
    [buildStarted("a"), withdrawn, buildFinished("a"), workKept("a"), restored],
    "checking",
  ],
  ["finished work is cancelled and retried", [queued("a"), cancelled, retried()], "checking"],
  ["finished work is retried with a note", [queued("a"), cancelled, retried({ note: "Use euros" })], "ready"],
  ["finished work is retried afresh", [queued("a"), cancelled, retried({ fresh: true })], "ready"],
  ["work that the machine failed is retried", [queued("a"), held("a", "faults"), retried()], "checking"],
  ["work that could not land is retried", [queued("a"), held("a", "landing"), retried()], "ready"],
  ["failed work is retried", [queued("a"), failed("a", "1"), held("a", "attempts"), retried()], "ready"],
  ["a crashed build is cancelled and retried", [buildStarted("a"), cancelled, retried()], "building"],
  ["the owner's held commits are retried", [ownerWork, held("a", "landing"), retried()], "queued"],
  ["a reverted task is retried", [queued("a"), landed("a"), reverted, retried()], "ready"],
])("when %s, the task's state is as expected", (_, events, state) => {
  expect(stateOf(recordAfter(events))).toBe(state);
});

test.each([
  ["a failure", [built("a"), failed("a", "1")], 1],
  ["a finished build", built("a"), 1],
  ["a quota limit", built("a", { outcome: { kind: "out-of-quota", reason: "" } }), 0],
  ["a question", built("a", { question: "Which?" }), 0],
  ["a crash", [buildStarted("a"), workKept("a")], 0],
  ["two failures and a retry", [built("a"), failed("a", "1"), built("a"), failed("a", "2"), retried()], 2],
])("attempts shown after %s", (_, events, attempts) => {
  expect(recordAfter(events).totals.attempts).toBe(attempts);
});

test("an agent that wrote nothing is not an author, so it may still review", () => {
  const refused = { agent: "gpt", vendor: "openai", outcome: { kind: "needs-login", reason: "" } };
  const unchanged = workKept("a", { work: { base: "x", commit: "x" } });
  const record = recordAfter([buildStarted("a", refused), buildFinished("a", refused), unchanged, built("a")]);
  expect(record.builtBy.map(({ agent }) => agent)).toEqual(["haiku"]);
});

test("an approval does not carry over to the next build", () => {
  const reviewed = [readyForReview("a"), reviewFinished("a", "approved")];
  expect(recordAfter(reviewed).review.approvedBy).toBe("gpt");
  expect(recordAfter([reviewed, conflicted("a"), built("a")]).review.approvedBy).toBeUndefined();
});

test("a conversation is resumed only by the agent that began it", () => {
  const begun = [buildStarted("a"), { kind: "build.session", task: "a", session: { id: "s" } }, workKept("a")];
  expect(recordAfter([begun, buildStarted("a")]).builder.session).toEqual({ id: "s" });
  expect(recordAfter([begun, buildStarted("a", { agent: "opus" })]).builder.session).toBeUndefined();
});

test("a fresh retry drops the work and the feedback, and a plain one keeps both", () => {
  const stuck = [built("a"), failed("a", "1"), held("a", "attempts")];
  const fresh = recordAfter([stuck, retried({ fresh: true })]);
  expect([fresh.work, fresh.feedback]).toEqual([undefined, undefined]);
  expect(recordAfter([stuck, retried()])).toMatchObject({
    work: { commit: "work of a" },
    feedback: { evidence: "output" },
  });
});
