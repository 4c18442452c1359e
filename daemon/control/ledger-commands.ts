import { Failure } from "../../common/errors.ts";
import { shortCommit } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import { titleOf } from "../../gates/land/commit-message.ts";
import { describeSubjectRule, findSubjectProblem, fitsSubjectRule } from "../../gates/land/subject.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasLanded, landingOf, newRecord } from "../../ledger/records/task.ts";
import { activeStateOf } from "../../ledger/records/task-state.ts";
import { reopenedBy } from "../research/proposals.ts";
import { interpretVerdict } from "../research/verdict.ts";
import { approveProposedPlan, cancelSteps, retrySteps } from "../split/answers.ts";
import { awaitsApproval } from "../split/stage.ts";
import { resolveTask } from "../tasks/resolve.ts";
import type { Backlog } from "../tasks/sources.ts";
import type { CommandResult } from "./command-result.ts";
import type { LedgerCommand } from "./requests.ts";

/** Works out what a command does, and changes nothing. It throws if the task is in the wrong state for the command. */
export function interpretCommand(
  command: LedgerCommand,
  ledger: LedgerReader,
  backlog: Backlog,
  config: Config,
): CommandResult {
  if (command.kind === "verdict") return interpretVerdict(command, backlog);
  if (!("task" in command)) {
    if (command.kind === "resume") return { event: { kind: "factory.resumed" }, text: "Resumed." };
    const text = "Paused. What is running finishes and lands; nothing new starts until: nightmill resume";
    return { event: { kind: "factory.paused" }, text };
  }
  const ofPlan = command.kind === "approve" && approveProposedPlan(command.task, ledger, backlog);
  if (ofPlan) return ofPlan;
  const task = resolveTask(command.task, ledger, backlog);
  const record = ledger.task(task) ?? newRecord(task);
  const line = backlog.byId.get(task);
  const { state } = record;
  const title = line?.title ?? record.title;
  const landing = landingOf(record);
  if (command.kind === "rate") {
    if (!landing) throw new Failure(`${task} has not landed, so there is nothing to rate.`);
    return { event: { kind: "task.rated", task, worthIt: command.worthIt }, text: `Rated ${task}.` };
  }
  if (landing && hasLanded(record))
    throw new Failure(
      `${task} has landed already, in ${shortCommit(landing.commit)}. To take it back: nightmill revert ${task}`,
    );

  if (command.kind === "retry") {
    if (!["held", "cancelled", "reverted", "ready"].includes(state.kind))
      throw new Failure(`${task} is in progress. To start it over, first run: nightmill cancel ${task}`);
    if (record.origin === "line" && line?.done !== false)
      throw new Failure(`${task} has no open line. Put the line back or untick it, and retry.`);
    const event: NewEvent = { kind: "task.retried", task, title, note: command.note, fresh: command.fresh };
    return { event, ...retrySteps(task, ledger, backlog), needsDaemon: true };
  }
  if (command.kind === "cancel") {
    const kept = record.work || activeStateOf(state).kind === "building" ? " Its work is kept." : "";
    const others = cancelSteps(task, ledger, backlog);
    const text = `Cancelled ${task}${others.length > 0 ? " and its unfinished steps" : ""}.${kept} To undo this: nightmill retry ${task}`;
    return { event: { kind: "task.cancelled", task, title, reason: "You cancelled it" }, others, text };
  }
  const question = line && !line.done && reopenedBy(line);
  if (question) return interpretVerdict({ question, verdict: "reopen" }, backlog);
  const event: NewEvent = { kind: "task.approved", task, title, subject: command.subject };
  if (state.kind === "held" && (state.cause === "approval" || state.cause === "subject")) {
    const rule = config.commit.subject;
    if (rule && command.subject && !fitsSubjectRule(command.subject, rule))
      throw new Failure(`The subject must ${describeSubjectRule(rule)}.`);
    const problem = !command.subject && findSubjectProblem(record, titleOf(record, line), rule);
    if (problem) throw new Failure(`${problem}. Run: nightmill approve ${task} --subject "<the subject>"`);
    return { event, text: `Approved ${task}. It lands once it passes the gates.`, needsDaemon: true };
  }
  if (line?.proposed && !record.proposalApproved)
    return { event, text: `Approved ${task}. It will be built.`, needsDaemon: true };
  if (line && awaitsApproval(line, { config, backlog, records: ledger })) {
    const text = `Approved the plan of ${task}. Its steps will be built.`;
    return { event: { kind: "split.approved", task, title }, text, needsDaemon: true };
  }
  throw new Failure(`${task} is not waiting for approval. See: nightmill show ${task}`);
}
