import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";
import { type ListRules, mergeLists, pickVersion } from "./lists.ts";
import {
  type Block,
  flatten,
  isHeading,
  learnGaps,
  nest,
  type Section,
  splitIntoBlocks,
  TEXT_DEPTH,
} from "./outline.ts";

const CHANGELOG =
  /(^|\/)(change[-_]?log|changes|history|news|releases?|release[-_]?notes|unreleased)(\.(md|markdown|mdx|rst|adoc|txt))?$/i;
const UNRELEASED = /unreleased/i;

export const isChangelog = (path: string): boolean => CHANGELOG.test(path);

/** Keeps the entries of both sides, each under the heading that its own side put it under. */
export function mergeChangelog(texts: Sides<string>): string | undefined {
  const blocks = mapSides(texts, splitIntoBlocks);
  const merged = mergeSections(mapSides(blocks, nest));
  if (!merged) return undefined;
  const gapBetween = learnGaps(blocks);
  const flat = flatten(merged);
  const endings = mapSides(texts, (text) => text.slice(text.indexOf("\n", text.trimEnd().length) + 1));
  const ending = pickVersion(endings) ?? endings.ours;
  return flat.map((block, at) => `${gapBetween(flat[at - 1], block)}${block.text}`).join("") + ending;
}

/** Whether one side's release may put the other's entries in the wrong version, even if the lines merge. */
export function crossesRelease(texts: Sides<string>): boolean {
  const { base, ours, theirs } = mapSides(texts, splitIntoBlocks);
  const textsOf = (...sides: Block[][]) => new Set(sides.flat().map(({ text }) => text));
  const isVersion = (block: Block) => isHeading(block) && /\d/.test(block.text);
  const isOpen = ({ text }: Block) =>
    UNRELEASED.test(text.split("\n", 1)[0] ?? "") && !/^\s*([-*+]\s|\[.*\]:)/.test(text);
  const makesRelease = (side: Block[], other: Block[]) => {
    const known = textsOf(base, other);
    return (
      side.some((block) => isVersion(block) && !known.has(block.text)) ||
      side.filter(isOpen).length < base.filter(isOpen).length
    );
  };
  const old = textsOf(base);
  /** For each block that a side adds to the newest version or above it: the heading of that version. */
  const homesOfAdditions = (side: Block[]) => {
    const versions = side.filter((block) => isVersion(block) || (isHeading(block) && isOpen(block)));
    const older = versions.filter(({ text }) => old.has(text))[1];
    const recent = older ? side.slice(0, side.indexOf(older)) : side;
    let home: Block | undefined;
    return recent.flatMap((block) => {
      if (versions.includes(block)) home = block;
      return old.has(block.text) ? [] : [home];
    });
  };
  // What landed first is part of a release that comes after it. An entry that comes after a release needs a section that is still open.
  const open = textsOf(ours.filter((block) => isOpen(block) && !isVersion(block)));
  return (
    (makesRelease(theirs, ours) && homesOfAdditions(ours).length > 0) ||
    (makesRelease(ours, theirs) && homesOfAdditions(theirs).some((home) => !open.has(home?.text ?? "")))
  );
}

const SECTIONS: ListRules<Section> = {
  keyOf: (section) =>
    isHeading(section) && UNRELEASED.test(section.text) && !/\d/.test(section.text) ? "unreleased" : section.text,
  mergeItem({ base, ours, theirs }) {
    const children = mergeSections({ base: base?.children ?? [], ours: ours.children, theirs: theirs.children });
    const text = pickVersion({ base: base?.text, ours: ours.text, theirs: theirs.text }) ?? ours.text;
    return children && { ...ours, text, children };
  },
};

/** Deeper siblings go first, since anything after a heading would read as part of it. */
function mergeSections(sides: Sides<Section[]>): Section[] | undefined {
  return mergeLists(sides, SECTIONS)?.sort((a, b) => Math.min(b.depth, TEXT_DEPTH) - Math.min(a.depth, TEXT_DEPTH));
}
