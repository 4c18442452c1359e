import type { FileChange } from "../../lanes/git/objects.ts";
import { MODES } from "../../lanes/git/objects.ts";
import { blankComments, grammarOf } from "./comments.ts";
import { type ReviewRequest, UnreviewableError } from "./request.ts";

const FILE_MEGABYTES = 8;
const FILES_MAX = 2000;
const KINDS: Record<string, string> = {
  [MODES.file]: "a file",
  [MODES.program]: "an executable file",
  [MODES.link]: "a symbolic link",
};

export interface DiffLine {
  /** `+`, `-`, a space, or nothing for git's own lines. */
  mark: string;
  text: string;
  /** The line number in the new file. */
  line: number;
}

export interface ChangedFile {
  path: string;
  /** What happened to it, in words. */
  status: string;
  /** Empty for a new file, whose listing already shows every line. */
  diff: DiffLine[];
  added: Set<number>;
  /** The new content, if it is text: as written, and without the comments that the change adds. */
  text?: { written: string; blanked: string };
}

export async function* readChangedFiles(request: ReviewRequest): AsyncGenerator<ChangedFile> {
  const changes = await request.objects.changes(request.base, request.commit);
  if (changes.length > FILES_MAX) {
    throw new UnreviewableError(
      `The change touches ${changes.length} files, past the limit of ${FILES_MAX} for a review.`,
    );
  }
  const newPathByOid = new Map(
    changes.flatMap(({ path, before, after }) => (after && !before ? [[after.oid, path]] : [])),
  );
  for (const change of changes) {
    const movedTo = !change.after && newPathByOid.get(change.before?.oid ?? "");
    if (movedTo) yield withoutContent(change, `moved, unchanged, to ${JSON.stringify(movedTo)}`);
    else yield await readChange(change, request);
  }
}

const withoutContent = ({ path }: FileChange, status: string): ChangedFile => ({
  path,
  status,
  diff: [],
  added: new Set(),
});

export const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

async function readChange(change: FileChange, request: ReviewRequest): Promise<ChangedFile> {
  const { path, before, after } = change;
  const old = await readText(path, before, request);
  const written = await readText(path, after, request);
  const kind = after && after.mode !== (before?.mode ?? MODES.file) && KINDS[after.mode];
  const status = `${before ? (after ? "modified" : "deleted") : "new"}${kind ? `, now ${kind}` : ""}`;
  if (after?.mode === MODES.submodule) return withoutContent(change, `${status}: a submodule, now at ${after.oid}`);
  if ((written ?? old) === undefined) return withoutContent(change, `${status}: binary, so its content is not shown`);

  const both = before && after && old !== undefined && written !== undefined;
  const removed = (): DiffLine[] => linesOf(old ?? "").map((text) => ({ mark: "-", text, line: 0 }));
  const diff = both ? await readDiff(before.oid, after.oid, request) : removed();
  if (written === undefined) return { ...withoutContent(change, after ? `${status}: now binary` : status), diff };
  const added = new Set(
    both ? diff.flatMap(({ mark, line }) => (mark === "+" ? line : [])) : linesOf(written).map((_, at) => at + 1),
  );
  return { path, status, diff, added, text: { written, blanked: await blankComments(path, written, added) } };
}

async function readText(
  path: string,
  side: FileChange["after"],
  { objects }: ReviewRequest,
): Promise<string | undefined> {
  if (!side || side.mode === MODES.submodule) return undefined;
  const size = (await objects.info(side.oid))?.size ?? 0;
  if (size > FILE_MEGABYTES * 2 ** 20) {
    throw new UnreviewableError(`${path} is past the limit of ${FILE_MEGABYTES} MB for a file in a review.`);
  }
  const text = (await objects.read(side.oid))?.toString();
  if (text === undefined) throw new UnreviewableError(`${path} is missing from the repository's objects.`);
  // One NUL in a comment makes git call a source file binary, but must not hide the file from reviewers.
  const binary = text.includes("\0") && text.includes("\ufffd") && !(await grammarOf(path, text));
  return binary ? undefined : text;
}

async function readDiff(before: string, after: string, { git }: ReviewRequest): Promise<DiffLine[]> {
  const flags = ["--text", "--no-ext-diff", "--no-textconv", "--no-color", "--unified=3"];
  const { stdout } = await git.run(["diff", ...flags, before, after]);
  const diff: DiffLine[] = [];
  let line = 0;
  for (const row of linesOf(stdout)) {
    const hunk = /^@@ -\S+ \+(\d+)\S* @@/.exec(row);
    if (hunk) line = Number(hunk[1]);
    // What follows a hunk's numbers is a line of the file, which may be a comment, so it is dropped.
    if (hunk || row.startsWith("\\")) diff.push({ mark: "", text: hunk?.[0] ?? row, line });
    else if (diff.length > 0)
      diff.push({ mark: row[0] ?? " ", text: row.slice(1), line: row[0] === "-" ? line : line++ });
  }
  return diff;
}
