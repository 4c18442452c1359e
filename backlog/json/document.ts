import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { UserError } from "../../common/errors.ts";
import { Lines } from "../markdown/lines.ts";
import type { Edit } from "../structured/item.ts";

export type { Node };

/** A JSON text with the place of every value, so that it can be patched and is never printed anew. */
export class JsonDocument {
  readonly root: Node;
  readonly #text: string;
  readonly #lines: Lines;
  /** One level of the file's indent. */
  readonly #indent: string;

  constructor(text: string, name: string) {
    this.#text = text;
    this.#lines = new Lines(text);
    this.#indent = /\n([ \t]+)\S/.exec(text)?.[1] ?? "";
    const errors: ParseError[] = [];
    const root = parseShallowTree(text, errors, name);
    const [first] = errors;
    if (first || !root) {
      const fault = first
        ? printParseErrorCode(first.error)
            .replace(/\B[A-Z]/g, " $&")
            .toLowerCase()
        : "no value";
      throw new UserError(`${name}:${this.lineAt(first?.offset ?? 0)}: This is not valid JSON (${fault}). Fix it.`);
    }
    this.root = root;
  }

  /** Counted from 1. */
  lineAt(offset: number): number {
    let low = 1;
    for (let high = this.#lines.count; low < high; ) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#lines.starts[middle - 1] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Sets a field of an object, or adds it at the end. */
  setField(object: Node, key: string, value: string | boolean): Edit {
    const old = field(object, key);
    if (old) return { offset: old.offset, length: old.length, content: JSON.stringify(value) };
    return this.#appendTo(object, () => `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  }

  /** Adds a value at the end of an array, laid out like the rest of the file. */
  appendValue(array: Node, value: unknown): Edit {
    return this.#appendTo(array, (gap) =>
      gap.includes("\n") ? JSON.stringify(value, null, this.#indent).replaceAll("\n", gap) : JSON.stringify(value),
    );
  }

  /** `print` is given the line end and indent that its text will follow. */
  #appendTo(parent: Node, print: (gap: string) => string): Edit {
    const last = parent.children?.at(-1);
    const lineStart = (node: Node): string => {
      const line = this.lineAt(node.offset) - 1;
      const indent = this.#lines.at(line).slice(0, this.#lines.indentLengths[line]);
      return (this.#text[this.#lines.ends[0] ?? 0] === "\r" ? "\r\n" : "\n") + indent;
    };
    if (last) {
      const gap = this.lineAt(last.offset) > this.lineAt(parent.offset) ? lineStart(last) : "";
      return { offset: last.offset + last.length, length: 0, content: `,${gap}${print(gap)}` };
    }
    const outer = this.#lines.count > 1 ? lineStart(parent) : "";
    const gap = outer && outer + this.#indent;
    return { offset: parent.offset + 1, length: parent.length - 2, content: gap + print(gap) + outer };
  }
}

function parseShallowTree(text: string, errors: ParseError[], name: string): Node | undefined {
  try {
    // A space in place of the byte-order mark keeps the offsets right.
    return parseTree(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  } catch (error) {
    if (error instanceof RangeError) throw new UserError(`${name} is nested too deeply to be a task list.`);
    throw error;
  }
}

/** An object's keys and values. */
export const fieldsOf = (node: Node | undefined): [string, Node][] =>
  (node?.type === "object" ? (node.children ?? []) : []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[key.value, value]] : [],
  );

/** Of a repeated key, the last counts, as it does for the tools that write these files. */
export const field = (node: Node | undefined, key: string): Node | undefined =>
  node?.type === "object"
    ? node.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
    : undefined;

/** A lone value counts as a list of one. */
export const elementsOf = (node: Node | undefined): Node[] =>
  node?.type === "array" ? (node.children ?? []) : node && node.type !== "null" ? [node] : [];

/** Any value as prose. Models write these files, and put a list or an object where a string belongs. */
export function textOf(node: Node | undefined): string {
  if (node?.type === "array")
    return elementsOf(node)
      .map((element) => `- ${textOf(element)}`)
      .join("\n");
  if (node?.type === "object")
    return fieldsOf(node)
      .map(([key, value]) => `${key}: ${textOf(value)}`)
      .join("; ");
  return String(node?.value ?? "").trim();
}

export const textField = (node: Node | undefined, key: string): string => textOf(field(node, key));
