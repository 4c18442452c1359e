import { hash } from "node:crypto";
import type { TaskFileFormat } from "../source.ts";
import type { ParsedTasks } from "../task.ts";
import type { Dialect } from "./dialect.ts";
import { tickText } from "./tick.ts";

const VERSIONS_CACHED = 256;

export class MarkdownFormat implements TaskFileFormat {
  /** The offsets of the open boxes, by a hash of the text. A tick moves no box, so a long file is parsed only once. */
  readonly #boxes = new Map<string, Map<string, number>>();
  readonly #dialect: Dialect;
  readonly parse: Dialect["parse"];

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
    this.parse = dialect.parse;
  }

  markDone(text: string, id: string): string {
    const version = hash("sha1", text);
    const boxes = this.#boxes.get(version) ?? openBoxes(this.parse(text));
    const boxAt = boxes.get(id);
    const ticked = boxAt === undefined ? text : tickText(text, boxAt, this.#dialect.tickIn(text));
    if (this.#boxes.size >= VERSIONS_CACHED) this.#boxes.clear();
    this.#boxes.set(version, boxes).set(hash("sha1", ticked), boxes);
    return ticked;
  }

  completedBetween(before: string, after: string): string[] | undefined {
    if (before.length !== after.length) return undefined;
    for (let at = 0; at < after.length; at++) {
      if (after[at] !== before[at] && after.slice(at - 1, at + 2).toLowerCase() !== "[x]") return undefined;
    }
    const doneBefore = new Set(doneIds(this.parse(before)));
    return doneIds(this.parse(after)).filter((id) => !doneBefore.has(id));
  }
}

function openBoxes({ tasks }: ParsedTasks): Map<string, number> {
  const open = tasks.filter((task) => !task.done && !task.problem);
  return new Map(open.map((task) => [task.id, task.boxAt]));
}

const doneIds = ({ tasks }: ParsedTasks): string[] => tasks.flatMap((task) => (task.done ? task.id : []));
