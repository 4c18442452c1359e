import { plural } from "../common/format.ts";
import type { BranchCopy, TaskFileFormat } from "./source.ts";
import type { ParsedTasks, Problem, TaskLine } from "./task.ts";
import { matchVersions, mergeVersions, type Versions } from "./versions.ts";

/**
 * A three-way merge by task: the checkout's lines, with what was added, changed, ticked or removed on the branch.
 * While the owner has edits in the file, its lines are ticked in place, since a tick on the branch would stop `git pull`.
 */
export function mergeWithBranch(text: string, branch: BranchCopy, format: Pick<TaskFileFormat, "parse">): ParsedTasks {
  const isEdited = !isSameText(text, branch.base);
  if (!isEdited && !branch.checkedOut) return { ...format.parse(branch.head), isUpToDate: branch.head === branch.base };
  const own = format.parse(text);
  if (branch.head === branch.base && !branch.checkedOut) {
    for (const task of own.tasks) task.isTickedInPlace = true;
    return own;
  }
  const head = format.parse(branch.head);
  const rows = matchVersions({ base: format.parse(branch.base).tasks, own: own.tasks, theirs: head.tasks });
  const tasks = rows.flatMap((row): TaskLine | [] => {
    const task = mergeVersions(row);
    // A tick in another branch's copy might never reach this branch.
    const ticked = branch.checkedOut ? (row.theirs ?? row.own) : (row.own ?? row.theirs);
    return task ? { ...task, idInFile: ticked?.id, isTickedInPlace: ticked === row.own } : [];
  });
  return {
    tasks,
    problems: [...own.problems, ...nameOtherBranchLines(rows, branch)],
    isConflicted: own.isConflicted || head.isConflicted,
    overwritten: rows.flatMap((row) => findOverwritten(row)?.title ?? []),
  };
}

/** The ticked line, if one side has ticked it and the other, not having seen that, has changed or removed it. */
export function findOverwritten({ base, own, theirs }: Versions): TaskLine | undefined {
  const remaining = own && theirs ? undefined : (own ?? theirs);
  return base?.done === false && remaining?.done ? remaining : undefined;
}

/** git may check a file out with other line endings than it stores. */
const isSameText = (one: string, other: string): boolean =>
  one === other || one.replaceAll("\r\n", "\n") === other.replaceAll("\r\n", "\n");

function nameOtherBranchLines(rows: Versions[], { checkedOut }: BranchCopy): Problem[] {
  const leftOut = rows.flatMap((row) => (row.own && !row.own.done && !mergeVersions(row) ? row.own : []));
  const [first] = leftOut;
  if (!checkedOut || !first) return [];
  const message = `Left out: ${plural(leftOut.length, "open line")} that ${checkedOut} has, and the branch that work lands on does not. To have such a line built, add it on that branch.`;
  return [{ line: first.line, fileInFolder: first.fileInFolder, message }];
}
