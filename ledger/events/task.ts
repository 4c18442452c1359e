import type { Tier } from "../../config/tiers.ts";
import type { AgentOutcome, QuotaReading, Session, Usage } from "./agent-run.ts";
import type { LineName } from "./split.ts";

/** A change, as the difference from `base` to `commit` in the private clone. */
export interface Work {
  base: string;
  commit: string;
}

/**
 * Who wants the task: a line in a task file, a red base to repair, the owner's `land` or `revert`,
 * or new commits on the default branch to merge.
 */
export type Origin = "line" | "repair" | "owner" | "revert" | "merge";

export interface Author {
  agent: string;
  vendor: string;
  model?: string;
}

export interface ChangeSize {
  files: number;
  added: number;
  removed: number;
  /** `tests` and `docs` when the change holds nothing else. */
  substance: "code" | "tests" | "docs" | "none";
}

export interface Blocker {
  id: string;
  file: string;
  line?: number;
  claim: string;
  /** The agents that found it. */
  finders: string[];
}

/** What a reviewer has read of a change. A later round by the same reviewer starts from it. */
export interface Reading {
  work: Work;
  depth: "brief" | "narrow" | "full";
  /** Digests of the task, the reviewer, and the changed tests that it was asked about. */
  terms: string[];
  /** The changed files whose content was left out. */
  unshown: string[];
  /** The ids of the blockers that were found in this very version. */
  raised: string[];
}

/** A file or folder that a builder or job wrote, and that is not part of its change. */
export interface LeftOut {
  path: string;
  cause: "ignored" | "too-large" | "submodule" | "copied" | "installed" | "cache";
  reason: string;
}

/** Any run of the tests writes to the caches, so only the task's own story names those. */
export const isWorthTelling = ({ cause }: LeftOut): boolean => cause !== "cache";

export interface JobCommand {
  command: string;
  repeatable: boolean;
}

export type JobOutcome = "passed" | "failed" | "cut-short";

/** The end of what a passing gate printed. */
export interface GateOutput {
  gate: string;
  tail: string;
}

/** What every call to a model records. */
export type AgentRun = Author &
  Usage & { pool: string; outcome: AgentOutcome; quota?: QuotaReading; durationMs: number; log: string };

export type BuilderStatus = "done" | "partial" | "nothing-to-do" | "too-big";

/** A builder's last message: its summary, and the lines at its end. */
export interface ClosingMessage {
  summary?: string;
  status?: BuilderStatus;
  subject?: string;
  question?: string;
  lesson?: string;
}

/** What running the tests and checks on both sides of a change has shown. Each list names only its first few. */
export interface Proof {
  /** The tests and checks that fail before the change, and pass after it. */
  provenBy: string[];
  /** The base's tests that fail on the changed source, and the end of their output. */
  broken: string[];
  output?: string;
  /** The tests that ran on the base, and no longer run. */
  missing: string[];
  /** Every name that no longer runs, also of a test that was only renamed. Its batch may lose these. */
  retired?: string[];
  /** What running could not settle, each as a sentence. */
  doubts: string[];
  /** Whether `missing` covers whole gates. If not, they are compared when the change lands. */
  hasComparedGates: boolean;
}

/** A change to a protected path, which only the owner can let in. `content` is absent for a deleted file. */
export interface ProtectedEdit {
  path: string;
  reason: string;
  content?: string;
}

/** A conflict in one file that code resolved. */
export interface Resolution {
  path: string;
  how: "union" | "changelog" | "manifest" | "imports" | "lockfile";
}

export type HoldCause =
  | "attempts"
  | "question"
  | "approval"
  | "faults"
  | "conflicts"
  | "budget"
  | "landing"
  | "job"
  /** The builder says that it is not done, or that there is nothing to do. */
  | "unfinished"
  /** Its planner gave no plan that can be used. */
  | "plan"
  | "subject";

export type TaskEvent = { task: string } & (
  | { kind: "task.filed"; origin: Exclude<Origin, "line">; title: string; work?: Work; reverts?: string }
  | (Author & {
      kind: "build.started";
      title: string;
      /** The content hash of the line. */
      wording: string;
      /** The line's tier, and the one building it after any escalation. */
      lineTier: Tier;
      tier: Tier;
      stepOf?: LineName;
      attempt: number;
      lane: number;
      commit: string;
      log: string;
    })
  /** The worktree is checked out and set up; the builder starts now. */
  | { kind: "lane.ready"; lane: number; durationMs: number }
  | { kind: "build.session"; session: Session }
  | (AgentRun & ClosingMessage & { kind: "build.finished"; attempt: number; lane: number; session?: Session })
  /** From a builder's `nightmill check --subject`. */
  | { kind: "subject.chosen"; subject: string }
  /** Frees the lane, also after a crash. `work` is absent if the builder never started. */
  | { kind: "work.kept"; lane: number; work?: Work; leftOut?: LeftOut[] }
  /** A gate rewrote or added these files, and they are part of the change now. */
  | { kind: "work.rewritten"; gate: string; files: string[]; work: Work }
  /** The change was merged with `commit`, where it conflicted. It adds and removes what it did before. */
  | { kind: "conflict.resolved"; resolved: Resolution[]; commit: string }
  /** The same, but the result is another change, which has to pass everything again. */
  | { kind: "work.resolved"; resolved: Resolution[]; work: Work }
  | { kind: "job.requested"; job: JobCommand }
  | {
      kind: "job.started";
      title: string;
      wording: string;
      lineTier: Tier;
      stepOf?: LineName;
      job: JobCommand;
      slot: number;
      commit: string;
      log: string;
    }
  | {
      kind: "job.finished";
      outcome: JobOutcome;
      /** What the builder is told when it resumes. */
      report: string;
      work?: Work;
      leftOut?: LeftOut[];
      durationMs?: number;
      log?: string;
    }
  | {
      kind: "contract.passed";
      size: ChangeSize;
      /** The first few hundred of the files that it changes. */
      paths?: string[];
      reviewReasons: string[];
      /** The contract holds apart from these, for which the change waits once it has passed the gates. */
      protectedEdits?: ProtectedEdit[];
      /** The change is gated by itself before it is proved. */
      isGatedAlone?: boolean;
      rules: string;
      durationMs: number;
    }
  /** The builder's `nightmill check` told it that its change needs a protected path. */
  | { kind: "contract.warned" }
  | (Proof & { kind: "proof.finished"; durationMs: number })
  /** It has to be gated by itself and proved again: it needs a review after all, or tests went missing from its batch. */
  | { kind: "proof.wanted" }
  /** The pre-merge check: the gates run on the change alone, before it is reviewed or queued. */
  | { kind: "precheck.started" }
  | { kind: "precheck.passed"; gates: GateOutput[] }
  | { kind: "review.wanted" }
  | { kind: "review.skipped"; reason: string }
  | { kind: "review.started"; round: number }
  | {
      kind: "review.finished";
      round: number;
      verdict: "approved" | "blocked" | "none";
      /** The reviewer whose verdict it is. */
      agent?: string;
      sameVendor?: boolean;
      /** The config names no reviewer, so another model of a builder's CLI reviewed. */
      standIn?: boolean;
      /** It was the one short call for a change that nothing proves. */
      brief?: boolean;
      reading?: Reading;
      blockers: Blocker[];
      improvements: number;
      reason?: string;
      /** With no verdict: when a reviewer will be free to try again. */
      retryAt?: number;
      durationMs: number;
    }
  | {
      kind: "task.failed";
      attempt: number;
      stage: "builder" | "contract" | "gate" | "review";
      reason: string;
      evidence: string;
      /** The same for the same diff failing the same way. */
      signature: string;
      /** The kind of failure, across tasks: a gate's name or a contract rule. */
      topic: string;
      log?: string;
    }
  /** An infrastructure error. It is not `counted` against the task when the whole machine is failing. */
  | { kind: "task.faulted"; reason: string; counted: boolean }
  | { kind: "task.conflicted"; files: string[]; commit: string; reason?: string }
  /** Its gates failed on a base that is red itself, so it waits for another base. */
  | { kind: "task.parked"; commit: string }
  | { kind: "task.reworded" }
  /** Its title's spelling was corrected. `wording` is the line's new content hash, if nothing else changed. */
  | { kind: "task.corrected"; title: string; lineId: string; wording?: string }
  /** Its line has gone or was ticked by hand, or the base that it repairs is green. It goes on if that changes. */
  | { kind: "task.withdrawn"; reason: string }
  | { kind: "task.restored" }
  | { kind: "task.held"; cause: HoldCause; reason: string; details?: string }
  | { kind: "task.retried"; title: string; note?: string; fresh?: boolean }
  | { kind: "task.approved"; title: string; subject?: string }
  | { kind: "task.cancelled"; title: string; reason: string }
  | {
      kind: "task.landed" | "task.verified";
      title: string;
      commit: string;
      /** From the builder's exit to the confirmed push, and the part of that which the landing's gate run took. */
      durationMs?: number;
      gateMs?: number;
      cached?: boolean;
      /** The commit does not tick its line, so that is left to do in the checkout. */
      leavesTick?: boolean;
      /** Learned from a trailer on the branch. With no duration either, it landed before this ledger began. */
      found?: boolean;
      /** The content hash of its line, as that commit gives it. */
      wording?: string;
    }
  /** Its box was ticked in the checkout, which happens once. */
  | { kind: "task.ticked" }
  /** With `step`, the task is a split line that has lost that step. */
  | { kind: "task.reverted"; commit: string; byHand: boolean; isRewound?: boolean; step?: string }
  | { kind: "task.rated"; worthIt: boolean }
  | { kind: "note.parked"; proposal: string; text: string }
  | { kind: "lesson.written"; topic: string; text: string }
);
