import { hash } from "node:crypto";
import type { TaskFileFormat } from "../source.ts";
import { parseTaskFile } from "./parse.ts";
import { tickText } from "./tick.ts";

const VERSIONS_CACHED = 256;

export class MarkdownFormat implements TaskFileFormat {
  /** The offsets of the open boxes, by a hash of the text. A tick moves no box, so a long file is parsed only once. */
  readonly #boxes = new Map<string, Map<string, number>>();

  readonly parse = parseTaskFile;

  markDone(text: string, id: string): string {
    const version = hash("sha1", text);
    const boxes = this.#boxes.get(version) ?? openBoxes(text);
    const boxAt = boxes.get(id);
    const ticked = boxAt === undefined ? text : tickText(text, boxAt);
    if (this.#boxes.size >= VERSIONS_CACHED) this.#boxes.clear();
    this.#boxes.set(version, boxes).set(hash("sha1", ticked), boxes);
    return ticked;
  }

  completedBetween(before: string, after: string): string[] | undefined {
    if (before.length !== after.length) return undefined;
    for (let at = 0; at < after.length; at++) {
      if (after[at] !== before[at] && !after.startsWith("[x]", at - 1)) return undefined;
    }
    const doneBefore = new Set(doneIds(before));
    return doneIds(after).filter((id) => !doneBefore.has(id));
  }
}

function openBoxes(text: string): Map<string, number> {
  const open = parseTaskFile(text).tasks.filter((task) => !task.done && !task.problem);
  return new Map(open.map((task) => [task.id, task.boxAt]));
}

const doneIds = (text: string): string[] => parseTaskFile(text).tasks.flatMap((task) => (task.done ? task.id : []));
