import { RESEARCH_FILE } from "../../backlog/task.ts";
import { didYouMean, UserError } from "../../config/user-error.ts";
import { listed } from "../../config/words.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import type { Question } from "../research/questions.ts";
import type { Wanted } from "./wanted.ts";

/** The id of the task that the owner means. */
export function resolveTask(name: string, ledger: LedgerReader, wanted: Wanted): string {
  if (wanted.byId.has(name) || ledger.task(name)) return name;
  if (wanted.research?.questions.has(name))
    throw new UserError(`"${name}" is a research question. See: nightmill verdict ${name}`);
  const ids = new Set([...wanted.ranked.map(({ id }) => id), ...ledger.taskIds()]);
  return complete(name, [...ids], { what: "task", listedBy: "nightmill status" });
}

export function findQuestion(name: string, { research }: Wanted): Question {
  const questions = research?.questions ?? new Map();
  const kind = { what: `question in ${RESEARCH_FILE} named`, listedBy: "nightmill verdict" };
  return questions.get(name) ?? questions.get(complete(name, [...questions.keys()], kind));
}

/** The only id that begins with `name`. */
function complete(name: string, ids: string[], { what, listedBy }: { what: string; listedBy: string }): string {
  const begun = name === "" ? [] : ids.filter((id) => id.startsWith(name.toLowerCase()));
  if (begun.length > 1) throw new UserError(`"${name}" begins several ids: ${listed(begun)}. Give more of it.`);
  if (begun[0]) return begun[0];
  throw new UserError(`There is no ${what} "${name}".${didYouMean(name, ids) || ` \`${listedBy}\` lists the ids.`}`);
}
