import type { BacklogSnapshot } from "../../backlog/snapshot.ts";
import { Failure } from "../../common/errors.ts";
import { shortCommit } from "../../common/phrases.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { reopenedBy } from "../research/proposals.ts";
import { judge } from "../research/verdict.ts";
import { resolveTask } from "../tasks/resolve.ts";
import type { Decision } from "./requests.ts";

export interface Ruling {
  event: NewEvent;
  text: string;
  /** It asks for work. */
  needsDaemon?: boolean;
  /** Writes to the queue files what must outlive the ledger. Call it before the event is recorded. */
  patch?: (checkout: string) => void;
}

/** What the owner's answer comes to. It throws if the task is in no state for that. */
export function decide(decision: Decision, ledger: LedgerReader, wanted: BacklogSnapshot): Ruling {
  if (decision.kind === "verdict") return judge(decision, wanted);
  if (!("task" in decision)) {
    if (decision.kind === "resume") return { event: { kind: "factory.resumed" }, text: "Resumed." };
    return {
      event: { kind: "factory.paused" },
      text: "Paused. What is running finishes and lands; nothing new starts until: nightmill resume",
    };
  }
  const task = resolveTask(decision.task, ledger, wanted);
  const [record, line] = [ledger.task(task), wanted.byId.get(task)];
  const { phase = "ready" } = record ?? {};
  const title = line?.title ?? record?.title ?? task;
  if (decision.kind === "rate") {
    if (!record?.commit) throw new Failure(`${task} has not landed, so there is nothing to rate.`);
    return { event: { kind: "task.rated", task, worthIt: decision.worthIt }, text: `Rated ${task}.` };
  }
  if (hasLanded(record)) {
    throw new Failure(
      `${task} has landed already, in ${shortCommit(record?.commit ?? "")}. To take it back: nightmill revert ${task}`,
    );
  }
  if (decision.kind === "retry") {
    const isIdle = ["held", "cancelled", "reverted", "ready"].includes(phase);
    if (!isIdle) throw new Failure(`${task} is under way. To start it over, first run: nightmill cancel ${task}`);
    if ((record?.origin ?? "line") === "line" && line?.done !== false) {
      throw new Failure(`${task} has no open line. Put it back, or open its box, and retry.`);
    }
    const { note, fresh } = decision;
    return {
      event: { kind: "task.retried", task, title, note, fresh },
      text: `${task} will be tried again.`,
      needsDaemon: true,
    };
  }
  if (decision.kind === "cancel") {
    const kept = record?.work || record?.turn ? " Its work is kept." : "";
    const text = `Cancelled ${task}.${kept} To have it after all: nightmill retry ${task}`;
    return { event: { kind: "task.cancelled", task, title, reason: "You cancelled it" }, text };
  }
  const question = line && !line.done && reopenedBy(line);
  if (question) return judge({ kind: "verdict", question, verdict: "reopen" }, wanted);
  const event: NewEvent = { kind: "task.approved", task, title };
  if (phase === "held" && record?.hold === "approval")
    return { event, text: `Approved ${task}. It lands once it passes the gates.`, needsDaemon: true };
  if (line?.proposed && !record?.proposalApproved)
    return { event, text: `Approved ${task}. It will be built.`, needsDaemon: true };
  throw new Failure(`${task} is not waiting for approval. See: nightmill show ${task}`);
}
