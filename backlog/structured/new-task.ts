import { UserError } from "../../common/errors.ts";
import { toOneLine } from "../../common/format.ts";
import { normalizeTitle } from "../ids.ts";
import { notAddedError, splitTaskText } from "../markdown/add.ts";
import { TASK_BYTES_MAX } from "../markdown/entries.ts";
import type { TaskSource } from "../source.ts";
import type { TaskLine } from "../task.ts";

export interface NewTask {
  title: string;
  description: string;
}

/** The first line of the owner's text is the title. Refuses a text that one of the open `tasks` has as its title. */
export function readNewTask(text: string, tasks: TaskLine[]): NewTask {
  if (Buffer.byteLength(text) > TASK_BYTES_MAX / 2)
    throw notAddedError("It is past the limit of 32 kB. Move the long text to a file, and name that.");
  const [first, ...others] = splitTaskText(text);
  const title = toOneLine(first);
  if (title === "") throw notAddedError("It has no title. Say what is wanted.");
  const same = tasks.find((task) => !task.done && normalizeTitle(task.title) === normalizeTitle(title));
  if (same) throw notAddedError(`${same.id} has the same title. To have both, word this one differently.`);
  return { title, description: others.join("\n").replace(/^ {2}/gm, "").trim() };
}

/**
 * The first number above those in use, such as `US-012` after `US-011`, that `isTaken` does not refuse. If none is
 * in use, it counts on from `zero`.
 */
export function nextNumber(used: string[], zero: string, isTaken: (number: string) => boolean): string {
  const [, prefix = "", digits = ""] =
    [zero, ...used]
      .map((number) => /^(\D*)(\d{1,9})/.exec(number))
      .reduce((highest, match) => (Number(match?.[2]) >= Number(highest?.[2]) ? match : highest)) ?? [];
  for (let value = Number(digits) + 1; ; value++) {
    const number = prefix + String(value).padStart(digits.length, "0");
    if (!isTaken(number)) return number;
  }
}

/** Other tools know no task that waits for approval, and would build a model's text unseen. */
export const refuseProposals =
  (name: string): TaskSource["propose"] =>
  () =>
    Promise.reject(new UserError(`${name} cannot hold a task that waits for approval. Add it with: nightmill add`));
