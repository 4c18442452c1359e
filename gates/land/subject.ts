import { toOneLine } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";

const SUBJECT_COLUMNS = 72;
const TYPES = "build chore ci docs feat fix perf refactor revert style test".split(" ");
const PREFIX = new RegExp(`^(${TYPES.join("|")})(\\([^()]+\\))?!?: `, "i");
/** What commitlint's config-conventional asks of a header. */
const CONVENTIONAL = new RegExp(`^(?=.{1,100}$)${PREFIX.source.slice(1)}(?!\\p{Lu})\\S.*(?<!\\.)$`, "u");
const FALLBACK_TYPES = { code: "chore", tests: "test", docs: "docs", none: "chore" };

type SubjectRule = Config["commit"]["subject"];

/** In words that follow "The subject must". */
export const describeSubjectRule = (rule: string): string =>
  rule === "conventional"
    ? `be a Conventional Commit, such as "fix(parser): accept empty input", with a type of ${TYPES.join(", ")}`
    : `match the regular expression ${rule}`;

export const fitsSubjectRule = (subject: string, rule: SubjectRule): boolean =>
  !rule || (rule === "conventional" ? CONVENTIONAL : new RegExp(rule)).test(subject);

/**
 * The first subject that fits the rule: one that was proposed, the task's title, or one of those made
 * into a Conventional Commit. If none fits, the latest proposal or the title as it is.
 */
export function chooseSubject(record: TaskRecord, title: string, rule: SubjectRule): { text: string; fits: boolean } {
  // A revert and a merge keep git's usual subjects, which linters let through.
  if (!hasBuilder(record)) return { text: shorten(title), fits: true };
  const proposed = (record.subjects ?? []).map(toOneLine).filter(Boolean);
  const type = FALLBACK_TYPES[record.contract?.size.substance ?? "code"];
  const asWritten = (subject: string) => [shorten(subject), subject];
  const repaired = (subject: string) => shorten(toConventional(subject, type));
  const choices = [...proposed, ...proposed.map(repaired), ...asWritten(title), repaired(title)];
  const text = choices.find((choice) => fitsSubjectRule(choice, rule));
  return { text: text ?? proposed[0] ?? shorten(title), fits: text !== undefined };
}

/** Why the task cannot land until the owner gives a subject, if that is so. */
export function findSubjectProblem(record: TaskRecord, title: string, rule: SubjectRule): string | undefined {
  if (!rule || record.contract?.size.files === 0) return undefined;
  const { text, fits } = chooseSubject(record, title, rule);
  return fits ? undefined : `Its subject "${text}" does not ${describeSubjectRule(rule)}`;
}

function toConventional(subject: string, fallbackType: string): string {
  const type = /^(fix|refactor)\b/i.exec(subject)?.[0].toLowerCase() ?? fallbackType;
  const prefix = PREFIX.exec(subject)?.[0] ?? "";
  const words = subject.slice(prefix.length).replace(/\.+$/, "");
  const lowered = words.replace(/^\p{Lu}+/u, (capitals) => capitals.toLowerCase());
  return `${prefix.replace(/^\w+/, (word) => word.toLowerCase()) || `${type}: `}${lowered}`;
}

function shorten(subject: string): string {
  const letters = [...subject];
  return letters.length > SUBJECT_COLUMNS ? `${letters.slice(0, SUBJECT_COLUMNS - 1).join("")}…` : subject;
}
