import { UserError } from "../../common/errors.ts";
import type { TaskFileFormat } from "../source.ts";
import type { ParsedTasks } from "../task.ts";
import { type Edit, type Item, idOf } from "./item.ts";

/** What a format with fields says about its text. `parse` and `items` throw a `UserError` if they cannot read it. */
export interface ItemReader {
  parse(text: string): ParsedTasks;
  /** The items of every plan in the text, also of those that are not being built. */
  items(text: string): Item[];
  apply(text: string, edit: Edit, item: Item): string;
}

export interface StructuredFormat extends TaskFileFormat {
  /** Unlike `markDone`, this throws if the text cannot be read. */
  markAllDone(text: string, ids: string[]): string;
}

export function structuredFormat({ parse, items, apply }: ItemReader): StructuredFormat {
  const markAllDone = (text: string, ids: string[]): string => {
    // Of two items with one id, only the first is ever built.
    const byId = new Map(
      items(text)
        .filter(({ state }) => state !== "left-out")
        .toReversed()
        .map((item) => [idOf(item), item]),
    );
    return [...new Set(ids)]
      .flatMap((id) => byId.get(id) ?? [])
      .filter(({ state }) => state === "open")
      .sort((a, b) => b.completion.offset - a.completion.offset)
      .reduce((edited, item) => apply(edited, item.completion, item), text);
  };
  const doneIds = (text: string): string[] => items(text).flatMap((item) => (item.state === "done" ? idOf(item) : []));
  return {
    parse,
    markAllDone,
    markDone: (text, id) => unlessUnreadable(() => markAllDone(text, [id])) ?? text,
    completedBetween: (before, after) =>
      unlessUnreadable(() => {
        const doneBefore = new Set(doneIds(before));
        const completed = doneIds(after).filter((id) => !doneBefore.has(id));
        return markAllDone(before, completed) === after ? completed : undefined;
      }),
  };
}

/** A file that is broken on the branch is reported when the backlog is read, and must not also stop the merge queue. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
