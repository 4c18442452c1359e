import type { Task } from "../../backlog/task.ts";
import { toOneLine } from "../../common/format.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Config } from "../../config/config.ts";
import { evidenceOf } from "../../ledger/records/evidence.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";
import { chooseSubject } from "./subject.ts";

/** Linters of commit messages limit the lines of the body too. */
const BODY_LINE = /(.{1,72})(?: +|$)|(\S{73,}) */gm;
/** Forges start no CI for a push whose message holds one of these. */
const CI_SWITCH = /\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]|\*{3}(NO_CI)\*{3}/gi;

/** Forges close the issue that such words name. */
const CLOSES_ISSUE =
  /\b((?:clos|fix|resolv|implement)\w{0,3}:? +(?:issues? +)?)([\w./-]{0,100}#\d+|https?:\S+\/issues\/\d+)/gi;

export const titleOf = (record: TaskRecord, task: Task | undefined): string =>
  toOneLine(maskSecrets(task?.title ?? record.title));

/** The message of a task's commit. The builder's words are marked as its own, and only code writes the trailers. */
export function commitMessage(record: TaskRecord, task: Task | undefined, config: Config): string {
  const title = titleOf(record, task);
  const chosen = chooseSubject(record, title, config.commit.subject).text;
  const subject = chosen === title ? title : defuse(chosen);
  const asked = [subject === title ? "" : title, maskSecrets(task?.details ?? "")].filter(Boolean).join("\n\n");
  const summary = record.summary && defuse(wrap(record.summary)).replace(/^/gm, "> ").replace(/ +$/gm, "");
  const undone = record.reverts && `This reverts commit ${record.work?.base}.`;
  const reviewer = record.review?.approvedBy;
  const trailers = [
    `Nightmill-Task: ${record.id}`,
    // Folded as git folds a trailer. It lets any clone tell this task from a later one with the same id.
    ...(task && record.origin === "line"
      ? [wrap(`Nightmill-Line: ${task.contentHash} ${title}`).replaceAll("\n", "\n ")]
      : []),
    ...(record.reverts ? [`Nightmill-Revert: ${record.reverts}`] : []),
    ...(record.contract?.size.files === 0 ? ["Nightmill-Outcome: verified"] : []),
    ...record.builtBy.map(({ agent, model }) => `Nightmill-Builder: ${model ?? agent}`),
    ...(reviewer ? [`Nightmill-Reviewer: ${reviewer}`] : []),
    ...(hasBuilder(record) ? [`Nightmill-Evidence: ${evidenceOf(record)}`] : []),
    `Nightmill-Gates: ${config.gates.map(({ name }) => name).join(", ")}`,
  ];
  // Indented, a line of the task's own text cannot pass for a trailer or a revert.
  const quoted = (config.commit.subject ? wrap(asked) : asked)
    .replaceAll("\0", "")
    .replace(/^(?=Nightmill-|This reverts commit)/gm, "  ");
  const paragraphs = [subject, quoted, summary && `The builder's summary:\n${summary}`, undone, trailers.join("\n")];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

export const defuse = (text: string): string => text.replace(CI_SWITCH, "($1$2)").replace(CLOSES_ISSUE, "$1($2)");

const wrap = (text: string): string =>
  text
    .split("\n")
    .map((line) => (line.match(BODY_LINE) ?? []).map((part) => part.trimEnd()).join("\n"))
    .join("\n");
