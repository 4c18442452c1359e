import { posix } from "node:path";
import type { Blocker } from "../../ledger/events/task.ts";
import type { ChangedFile } from "./changed-files.ts";
import { followLine, linesOf, readHunks } from "./hunks.ts";
import { DIFF_ONLY, type Excerpt, type LineRange, listFile, rangeAround, sizeOf, WHOLE_FILE } from "./listing.ts";
import { fullExcerpt, layOut, type Material } from "./material.ts";
import { PART_CHARACTERS, type Part } from "./parts.ts";

/** Up to this size, a change is shown whole, and so is a file that a claim is about. */
const SMALL_CHARACTERS = 12_000;
/** Room for the rest of the diff, in which the answer to a claim often is. */
const OTHER_DIFFS_CHARACTERS = 8000;
const LINES_AROUND = { claim: 60, edit: 10 };

const FOCUSED = "You see the code that the claims are about. What is left out proves nothing either way.";

/** The whole change, for a claim that cannot be placed in it. */
export function layOutWhole({ request, files }: Material): Part[] {
  const excerpts = files.map((file): [ChangedFile, Excerpt] => [file, fullExcerpt(file)]);
  return layOut(request, excerpts, { files, notes: [], reader: "skeptic" });
}

/** What concerns these claims, or `undefined` if that cannot be told. A recheck also gets all that was edited since. */
export async function focusOn(material: Material, claims: Blocker[], isRecheck: boolean): Promise<Part | undefined> {
  const { request, files, edits, since } = material;
  const measure = (file: ChangedFile, excerpt: Excerpt): number => sizeOf(listFile(file, excerpt));
  const wholeSizes = new Map(files.map((file) => [file, measure(file, fullExcerpt(file))]));
  if ([...wholeSizes.values()].reduce((sum, size) => sum + size, 0) <= SMALL_CHARACTERS)
    return layOutWhole(material)[0];
  // A blocker that has outlived a recheck may have done so because its fix was out of sight.
  if (isRecheck && !claims.every(({ id }) => since?.reading.raised.includes(id))) return undefined;

  const chosen = new Map<ChangedFile, Excerpt>();
  const show = (file: ChangedFile, { around, ranges = [] }: Excerpt): void => {
    const known = chosen.get(file);
    chosen.set(file, { around: around ?? known?.around, ranges: [...(known?.ranges ?? []), ...ranges] });
  };
  for (const claim of claims) {
    if (!files.some(({ path }) => path === claim.file)) return undefined;
    for (const file of files) {
      const lines = linesCited(claim, file);
      if (!lines) continue;
      const isSmall = (wholeSizes.get(file) ?? 0) <= SMALL_CHARACTERS;
      const present = isRecheck ? await followLines(material, file.path, lines) : lines;
      const length = linesOf(file.now?.written ?? "").length;
      const ranges = present.flatMap((line) => (line <= length ? [rangeAround(line, LINES_AROUND.claim)] : []));
      if (ranges.length === 0 && !isSmall && !file.summary && file.path === claim.file) return undefined;
      if (isSmall) show(file, fullExcerpt(file));
      show(file, ranges.length > 0 ? { ranges } : DIFF_ONLY);
    }
  }
  for (const edit of isRecheck ? edits : []) {
    const ranges = edit.hunks.map(
      ({ newAt, added }): LineRange => [newAt - LINES_AROUND.edit, newAt + added + LINES_AROUND.edit],
    );
    show(files.find(({ path }) => path === edit.path) ?? edit, edit.now ? { ranges } : WHOLE_FILE);
  }
  let room = OTHER_DIFFS_CHARACTERS;
  for (const file of new Set([...chosen.keys(), ...files])) {
    const known = chosen.get(file);
    const more = measure(file, { ...known, ...DIFF_ONLY }) - (known ? measure(file, known) : 0);
    if (more > room) continue;
    room -= more;
    show(file, DIFF_ONLY);
  }
  const excerpts = [...chosen];
  if (excerpts.reduce((sum, [file, excerpt]) => sum + measure(file, excerpt), 0) > PART_CHARACTERS) return undefined;
  const [part, ...more] = layOut(request, excerpts, { files, notes: [FOCUSED], reader: "skeptic" });
  return more.length > 0 ? undefined : part;
}

/** The lines of a file that a claim points at or cites, or `undefined` if it does not name the file. */
function linesCited({ file, line, claim }: Blocker, { path }: ChangedFile): number[] | undefined {
  const afterName = claim.split(posix.basename(path)).slice(1);
  if (file !== path && afterName.length === 0) return undefined;
  const cited = afterName.map((text) => /^:(\d+)/.exec(text)?.[1]);
  const own = file === path ? [line, ...[...claim.matchAll(/\blines? (\d+)/gi)].map((match) => match[1])] : [];
  return [...own, ...cited].filter(Boolean).map(Number);
}

/** An open blocker counts lines in the version that it was found in. */
async function followLines({ request, since }: Material, path: string, lines: number[]): Promise<number[]> {
  const { objects, git, commit } = request;
  const then = since && (await objects.info(`${since.reading.work.commit}:${path}`));
  const now = await objects.info(`${commit}:${path}`);
  if (then?.type !== "blob" || now?.type !== "blob") return [];
  const hunks = await readHunks(git, then.oid, now.oid);
  return lines.map((line) => followLine(hunks, line));
}
