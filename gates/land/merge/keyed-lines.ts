import { type Chunk, mapSides, type Sides } from "../../../lanes/git/merge-file.ts";
import { mergeLists, pickVersion, sortsBefore, type Versions } from "./lists.ts";

/** A line, and what it is about. `key` is absent for a blank line, a comment or a bracket. */
export interface KeyedLine {
  text: string;
  key?: string;
  /** The heading that it stands under, if that is among the conflicting lines. */
  section?: string;
}

export interface LineRules {
  /** Reads one side of a conflict. Nothing if it holds a line that these rules know nothing of. */
  parse(lines: string[]): KeyedLine[] | undefined;
  /** For a line that the two sides changed differently. */
  mergeLine?(versions: Versions<string>): string | undefined;
  /** Lines that cannot be sorted stay together, by default ours first. */
  isTheirsFirst?: boolean;
}

/** The text with each of git's conflicts merged by key, or nothing if one of them cannot be. */
export function mergeKeyedLines(chunks: Chunk[], rules: LineRules): string | undefined {
  const merged = chunks.map((chunk) => (Array.isArray(chunk) ? chunk : mergeConflict(chunk, rules)));
  return merged.includes(undefined) ? undefined : merged.flatMap((lines) => lines?.map((line) => `${line}\n`)).join("");
}

function mergeConflict(conflict: Sides<string[]>, rules: LineRules): string[] | undefined {
  const { base, ours, theirs } = mapSides(conflict, (lines) => rules.parse(lines)?.map(withIdentity));
  if (!base || !ours || !theirs) return undefined;
  const [own, other] = [ours, theirs].map((lines) => new Set(lines.map(({ identity }) => identity)));
  // Sorting would part a comment from its line.
  const isSortable = [...ours, ...theirs].every(
    ({ key, identity }) => key !== undefined || (own?.has(identity) && other?.has(identity)),
  );
  const merged = mergeLists(
    { base, ours, theirs },
    {
      keyOf: ({ identity }) => identity,
      isBefore: (a, b) => (isSortable ? sortsBefore(a.key ?? "", b.key ?? "") : rules.isTheirsFirst === true),
      mergeItem(lines) {
        const texts = { base: lines.base?.text, ours: lines.ours.text, theirs: lines.theirs.text };
        const text = pickVersion(texts, rules.mergeLine);
        return text === undefined ? undefined : { ...lines.ours, text };
      },
    },
  );
  return merged?.map(({ text }) => text);
}

/** A blank line belongs to the line after it, so that each of two new paragraphs keeps its own. */
function withIdentity(line: KeyedLine, at: number, lines: KeyedLine[]): KeyedLine & { identity: string } {
  const next = lines[at + 1];
  const name = line.key ?? (line.text.trim() || `before ${next?.key ?? next?.text}`);
  return { ...line, identity: `${line.section} ${name}` };
}
