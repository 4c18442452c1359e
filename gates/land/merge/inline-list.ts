import { mapSides } from "../../../lanes/git/merge-file.ts";
import { mergeLists, sortsBefore, type Versions } from "./lists.ts";

const QUOTED = String.raw`"[^"\n]*"|'[^'\n]*'`;
const IN_BRACKETS = new RegExp(String.raw`^([^[{("']*[[{(]\s*)((?:${QUOTED}|[^[\]{}()"'#/])*?)(,?\s*[\]})].*)$`, "s");
const AFTER_IMPORT = /^(\s*from \S+ import )([\w, ]+)()$/;
const ITEM = new RegExp(`(?:${QUOTED}|[^,])+`, "g");

/** One statement that holds a flat list, such as `import { a, b } from "c"` or `features = ["a", "b"]`. */
export interface InlineList {
  opening: string;
  items: string[];
  separator: string;
  closing: string;
  /** The statement without its items and its layout. */
  frame: string;
}

export function parseInlineList(text: string): InlineList | undefined {
  const [, opening, inner = "", closing = ""] = IN_BRACKETS.exec(text) ?? AFTER_IMPORT.exec(text) ?? [];
  if (opening === undefined) return undefined;
  return {
    opening,
    items: (inner.match(ITEM) ?? []).map((item) => item.trim()).filter(Boolean),
    separator: `,${/\n\s*$/.exec(opening)?.[0] ?? " "}`,
    closing,
    frame: `${opening}${closing}`.replace(/[\s,()]/g, ""),
  };
}

/** Merges the items of a statement that is otherwise the same on all sides. */
export function mergeInlineList(versions: Versions<string>, keyOf: (item: string) => string): string | undefined {
  const lists = mapSides({ ...versions, base: versions.base ?? versions.ours }, parseInlineList);
  const { base, ours, theirs } = lists;
  if (!base || !ours || !theirs || ours.frame !== theirs.frame || ours.frame !== base.frame) return undefined;
  const items = mergeLists(
    { base: versions.base === undefined ? [] : base.items, ours: ours.items, theirs: theirs.items },
    { keyOf, isBefore: (a, b) => sortsBefore(keyOf(a), keyOf(b)) },
  );
  // A list that one side had to wrap is no shorter now.
  const { opening, separator, closing } = theirs.opening.includes("\n") ? theirs : ours;
  return items && `${opening}${items.join(separator)}${closing}`;
}
