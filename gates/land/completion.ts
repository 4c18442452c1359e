import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import { tickedText } from "../../backlog/markdown/tick.ts";
import { decodeText } from "../../common/text-file.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { withFile } from "../../lanes/git/tree-edits.ts";

const VERSIONS_REMEMBERED = 256;

/** Ticks a line in a queue file that the branch tracks, inside a tree. */
export class Ticker {
  readonly #objects: Objects;
  /** Box offsets by blob. A tick moves no box, so a ticked blob shares its parent's, and a long file is parsed once. */
  readonly #boxes = new Map<string, Map<string, number>>();

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** The same tree if it has no such open line. */
  async tick(tree: string, file: string, id: string): Promise<string> {
    const blob = await this.#objects.info(`${tree}:${file}`);
    const bytes = blob?.type === "blob" && (await this.#objects.read(blob.oid));
    if (!blob || !bytes) return tree;
    const text = decodeText(bytes, file);
    const open = () => parseTaskFile(text).tasks.filter((task) => !task.done && !task.problem);
    const boxes = this.#boxes.get(blob.oid) ?? new Map(open().map((task) => [task.id, task.boxAt]));
    this.#remember(blob.oid, boxes);
    const boxAt = boxes.get(id);
    if (boxAt === undefined) return tree;
    const ticked = await this.#objects.write("blob", tickedText(text, boxAt));
    this.#remember(ticked, boxes);
    return withFile(this.#objects, tree, file, ticked);
  }

  /**
   * git calls it a conflict when one side ticks a line and the other adds one below it. If our side has only ticked,
   * this is the tree with their file and our ticks.
   */
  async mergeTicks(
    tree: string,
    file: string,
    sides: Record<"base" | "ours" | "theirs", string>,
  ): Promise<string | undefined> {
    const [base, ours] = await Promise.all(
      [sides.base, sides.ours].map((side) => this.#objects.read(`${side}:${file}`)),
    );
    const theirs = await this.#objects.info(`${sides.theirs}:${file}`);
    const isTick = (byte: number, at: number) =>
      byte === base?.[at] || ours?.toString("latin1", at - 1, at + 2) === "[x]";
    if (!base || !ours || !theirs || !file.endsWith(".md") || ours.length !== base.length || !ours.every(isTick))
      return undefined;
    const done = (bytes: Buffer) =>
      parseTaskFile(decodeText(bytes, file)).tasks.flatMap((task) => (task.done ? task.id : []));
    const before = new Set(done(base));
    let merged = await withFile(this.#objects, tree, file, theirs.oid);
    for (const id of done(ours)) if (!before.has(id)) merged = await this.tick(merged, file, id);
    return merged;
  }

  #remember(blob: string, boxes: Map<string, number>): void {
    if (this.#boxes.size >= VERSIONS_REMEMBERED) this.#boxes.clear();
    this.#boxes.set(blob, boxes);
  }
}
