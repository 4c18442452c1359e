import { RESEARCH_FILE } from "../../backlog/task.ts";
import { didYouMean, UserError } from "../../common/errors.ts";
import { listSome } from "../../common/format.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import type { ResearchQuestion } from "../research/questions.ts";
import type { Backlog } from "./sources.ts";

/** The id of the task that the owner means. */
export function resolveTask(name: string, ledger: LedgerReader, backlog: Backlog): string {
  if (backlog.byId.has(name) || ledger.task(name)) return name;
  if (backlog.research?.questions.has(name))
    throw new UserError(`"${name}" is a research question. See: nightmill verdict ${name}`);
  // Another tool's number, such as US-001 or 4, means the task of the present plan, and not 40 or an earlier plan's.
  const start = name.toLowerCase();
  const [numbered, another] = [...backlog.byId.values()].filter(
    ({ id, plannedFor, stepOf }) => id.startsWith(`${start}-`) && !stepOf && !plannedFor,
  );
  if (numbered && !another && /\d$/.test(name)) return numbered.id;
  const ids = new Set([...backlog.ranked.map(({ id }) => id), ...ledger.taskIds()]);
  // A step's id starts like that of its line, and the start alone means the line.
  const isMeant = (id: string): boolean => name.includes(".") || !backlog.byId.get(id)?.goal?.id.startsWith(start);
  return expandPrefix(name, [...ids].filter(isMeant), { what: "task", listedBy: "nightmill status" });
}

export function findQuestion(name: string, { research }: Backlog): ResearchQuestion {
  const questions = research?.questions ?? new Map();
  const kind = { what: `question in ${RESEARCH_FILE} named`, listedBy: "nightmill verdict" };
  return questions.get(name) ?? questions.get(expandPrefix(name, [...questions.keys()], kind));
}

/** The only id that begins with `name`. */
function expandPrefix(name: string, ids: string[], { what, listedBy }: { what: string; listedBy: string }): string {
  const begun = name === "" ? [] : ids.filter((id) => id.startsWith(name.toLowerCase()));
  if (begun.length > 1) throw new UserError(`"${name}" begins several ids: ${listSome(begun)}. Give more of it.`);
  if (begun[0]) return begun[0];
  throw new UserError(`There is no ${what} "${name}".${didYouMean(name, ids) || ` \`${listedBy}\` lists the ids.`}`);
}
