// A changelog as nested headings and entries, whatever its markup.
import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";

const BULLET = /^\s*([-*+]|\d+[.)])\s/;
const UNDERLINE = /^([=~^-])\1{2,}\s*$/;
const FENCE = /^\s*(```|~~~)/;
/** The depth of text that is not indented. A heading's depth is its level, which is less. */
export const TEXT_DEPTH = 10;

/** A heading, an entry with its wrapped lines, or another line of text. */
export interface Block {
  text: string;
  depth: number;
  /** The blank lines before it. */
  gap: string;
}

export interface Section extends Omit<Block, "gap"> {
  children: Section[];
}

export const isHeading = ({ depth }: Pick<Block, "depth">): boolean => depth < TEXT_DEPTH;

export function splitIntoBlocks(text: string): Block[] {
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

export function nest(blocks: Block[]): Section[] {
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

export const flatten = (sections: Section[]): Section[] => sections.flatMap((one) => [one, ...flatten(one.children)]);

/** Finds the blank lines between two blocks: those that a side has between the same two, or else between the most alike. */
export function learnGaps(sides: Sides<Block[]>): (before: Section | undefined, after: Section) => string {
  const kindOf = (block?: Omit<Block, "gap">) =>
    block && (isHeading(block) ? "heading" : block.text.includes("\n\n") ? "paragraphs" : BULLET.test(block.text));
  const likenesses = (before: Omit<Block, "gap"> | undefined, after: Omit<Block, "gap">) =>
    [
      [before?.text, after.text],
      [kindOf(before), after.text],
      [before?.text, kindOf(after)],
      [kindOf(before), kindOf(after)],
    ].map((pair) => JSON.stringify(pair));
  const gaps = mapSides(sides, (blocks) => {
    const byLikeness = new Map<string, string[]>();
    for (const [at, block] of blocks.entries())
      for (const key of likenesses(blocks[at - 1], block))
        if (!byLikeness.get(key)?.push(block.gap)) byLikeness.set(key, [block.gap]);
    return byLikeness;
  });
  return (before, after) => {
    const [same = "", ...alike] = likenesses(before, after);
    const { base, ours, theirs } = mapSides(gaps, (side) => side.get(same)?.shift());
    const similar = alike.map((key) => (gaps.ours.get(key) ?? gaps.theirs.get(key))?.[0]);
    const known = [ours === base ? theirs : ours, theirs, ours, ...similar].find((gap) => gap !== undefined);
    return known ?? (kindOf(before) === "paragraphs" ? "\n" : "");
  };
}
