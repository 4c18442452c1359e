import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";
import { type ListRules, mergeLists } from "./lists.ts";

const CHANGELOG =
  /(^|\/)(change[-_]?log|changes|history|news|releases?|release[-_]?notes|unreleased)(\.(md|markdown|mdx|rst|adoc|txt))?$/i;
const BULLET = /^\s*([-*+]|\d+[.)])\s/;
const UNDERLINE = /^([=~^-])\1{2,}\s*$/;
const FENCE = /^\s*(```|~~~)/;
/** The depth of text that is not indented. A heading's depth is its level, which is less. */
const TEXT_DEPTH = 10;

/** A heading, an entry with its wrapped lines, or another line of text. */
interface Block {
  text: string;
  depth: number;
  /** The blank lines before it. */
  gap: string;
}

interface Section extends Omit<Block, "gap"> {
  children: Section[];
}

export const isChangelog = (path: string): boolean => CHANGELOG.test(path);

/** Keeps the entries of both sides, each under the heading that its own side put it under. */
export function mergeChangelog(texts: Sides<string>): string | undefined {
  const blocks = mapSides(texts, splitIntoBlocks);
  // An entry that landed first is part of a release that comes after it, and only a builder can move it there.
  const known = new Set([...blocks.base, ...blocks.ours].map(({ text }) => text));
  if (blocks.theirs.some((block) => isHeading(block) && /\d/.test(block.text) && !known.has(block.text)))
    return undefined;
  const merged = mergeSections(mapSides(blocks, nest));
  if (!merged) return undefined;
  const gapBetween = learnGaps([blocks.ours, blocks.theirs]);
  const flat = flatten(merged);
  const ending = texts.ours.slice(texts.ours.indexOf("\n", texts.ours.trimEnd().length) + 1);
  return flat.map((block, at) => `${gapBetween(flat[at - 1], block)}${block.text}`).join("") + ending;
}

const isHeading = ({ depth }: Pick<Block, "depth">): boolean => depth < TEXT_DEPTH;

function splitIntoBlocks(text: string): Block[] {
  const lines = text.split(/(?<=\n)/);
  const blocks: Block[] = [];
  const underlines = ["="];
  let gap = "";
  let isFenced = false;
  for (const [at, line] of lines.entries()) {
    const last = blocks.at(-1);
    const indent = line.search(/\S/);
    if (indent < 0) {
      gap += line;
      continue;
    }
    const isBullet = BULLET.test(line);
    const underline = isBullet ? undefined : UNDERLINE.exec(lines[at + 1] ?? "")?.[1];
    if (underline && !underlines.includes(underline)) underlines.push(underline);
    const level =
      /^(#{1,6}|={1,6})(?=\s+\S)/.exec(line)?.[0].length ?? (underline && underlines.indexOf(underline) + 1);
    const isWrapped = last && BULLET.test(last.text) && (!gap || TEXT_DEPTH + indent > last.depth);
    const isUnderline = !gap && UNDERLINE.test(line);
    const isFence = !isUnderline && FENCE.test(line);
    if (last && (isFenced || isFence || isUnderline || (isWrapped && !isBullet && !level))) last.text += gap + line;
    else blocks.push({ text: line, depth: level || TEXT_DEPTH + indent, gap });
    if (isFence) isFenced = !isFenced;
    gap = "";
  }
  return blocks;
}

function nest(blocks: Block[]): Section[] {
  const top: Section[] = [];
  const open: Section[] = [];
  for (const { text, depth } of blocks) {
    while ((open.at(-1)?.depth ?? 0) >= depth) open.pop();
    const section = { text, depth, children: [] };
    (open.at(-1)?.children ?? top).push(section);
    open.push(section);
  }
  return top;
}

const SECTIONS: ListRules<Section> = {
  keyOf: ({ text }) => text,
  mergeItem({ base, ours, theirs }) {
    const children = mergeSections({ base: base?.children ?? [], ours: ours.children, theirs: theirs.children });
    return children && { ...ours, children };
  },
};

/** Deeper siblings go first, since anything after a heading would read as part of it. */
function mergeSections(sides: Sides<Section[]>): Section[] | undefined {
  return mergeLists(sides, SECTIONS)?.sort((a, b) => Math.min(b.depth, TEXT_DEPTH) - Math.min(a.depth, TEXT_DEPTH));
}

const flatten = (sections: Section[]): Section[] => sections.flatMap((one) => [one, ...flatten(one.children)]);

/** Finds the blank lines between two blocks: those that a side has between the same two, or else between the most alike. */
function learnGaps(sides: Block[][]): (before: Section | undefined, after: Section) => string {
  const kindOf = (block?: Omit<Block, "gap">) => block && (isHeading(block) ? "heading" : BULLET.test(block.text));
  const likenesses = (before: Omit<Block, "gap"> | undefined, after: Omit<Block, "gap">) =>
    [
      [before?.text, after.text],
      [kindOf(before), after.text],
      [before?.text, kindOf(after)],
      [kindOf(before), kindOf(after)],
    ].map((pair) => JSON.stringify(pair));
  const gaps = new Map<string, string[]>();
  for (const blocks of sides)
    for (const [at, block] of blocks.entries())
      for (const key of likenesses(blocks[at - 1], block)) {
        if (!gaps.has(key)) gaps.set(key, []);
        gaps.get(key)?.push(block.gap);
      }
  return (before, after) => {
    const [same = "", ...alike] = likenesses(before, after);
    return gaps.get(same)?.shift() ?? alike.map((key) => gaps.get(key)?.[0]).find((gap) => gap !== undefined) ?? "";
  };
}
