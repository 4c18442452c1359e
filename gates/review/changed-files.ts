import { plural } from "../../common/format.ts";
import { type FileChange, MODES } from "../../lanes/git/objects.ts";
import { isNamedAsLockfile } from "../lockfiles/read.ts";
import { blankComments, grammarOf } from "./comments.ts";
import { findGenerated } from "./generated.ts";
import { findNewHosts } from "./hosts.ts";
import { addedLines, type Hunk, linesOf, readHunks } from "./hunks.ts";
import { summariseLockfile } from "./lockfile-summary.ts";
import { type ReviewRequest, UnreviewableError } from "./request.ts";

const FILE_MEGABYTES = 8;
const FILES_MAX = 2000;
/** A generated file's change is shown if it is this small. It costs little, and an edit by hand looks like that. */
const SMALL_CHANGE_CHARACTERS = 2000;
const KINDS: Record<string, string> = {
  [MODES.file]: "a file",
  [MODES.program]: "an executable file",
  [MODES.link]: "a symbolic link",
};

/** `blanked` lacks the comments that the change adds. */
export type View = "written" | "blanked";

export type Text = Record<View, string>;

export interface ChangedFile {
  path: string;
  /** What happened to it, in words. */
  status: string;
  /** The content on each side, where it is text and is not summarised. */
  old?: Text;
  now?: Text;
  hunks: Hunk[];
  /** A program writes it, so the lines around a change explain nothing. */
  madeAs?: "lockfile" | "generated";
  /** Stands in for the content. */
  summary?: string[];
}

type Side = FileChange["after"];

/** Reads each file of the change, from its base to its commit. */
export async function* readChangedFiles(request: ReviewRequest): AsyncGenerator<ChangedFile> {
  const changes = await request.objects.changes(request.base, request.commit);
  if (changes.length > FILES_MAX) {
    throw new UnreviewableError(
      `The change touches ${changes.length} files, past the limit of ${FILES_MAX} for a review.`,
    );
  }
  const generated = await findGenerated(request, changes);
  const newPathByOid = new Map(
    changes.flatMap(({ path, before, after }) => (after && !before ? [[after.oid, path]] : [])),
  );
  for (const change of changes) {
    const { path, before, after } = change;
    const movedTo = !after && newPathByOid.get(before?.oid ?? "");
    if (movedTo) yield { path, status: `moved, unchanged, to ${JSON.stringify(movedTo)}`, hunks: [] };
    else yield await readChange(request, change, { inBase: before, isGenerated: generated.has(path) });
  }
}

/** `inBase` decides which comments are the builder's. In a later round it is not the side that is compared with. */
export async function readChange(
  request: ReviewRequest,
  { path, before, after }: FileChange,
  { inBase, isGenerated }: { inBase: Side; isGenerated?: boolean },
): Promise<ChangedFile> {
  const old = await readText(request, path, before);
  const now = await readText(request, path, after);
  const kind = after && after.mode !== (before?.mode ?? MODES.file) && KINDS[after.mode];
  const happened = `${before ? (after ? "modified" : "deleted") : "new"}${kind ? `, now ${kind}` : ""}`;
  const only = (what: string): ChangedFile => ({ path, status: `${happened}: ${what}`, hunks: [] });
  if (after?.mode === MODES.submodule) return only(`a submodule, now at ${after.oid}`);
  if ((now ?? old) === undefined) return only("binary, so its content is not shown");

  const isBinaryNow = after !== undefined && now === undefined;
  const maySummarise = !isBinaryNow && !kind;
  const isLockfile = isNamedAsLockfile(path);
  if (isLockfile && maySummarise && after?.mode !== MODES.link && after?.mode !== MODES.program) {
    const summary = await summariseLockfile(path, old ?? "", now ?? "");
    if (summary) return { ...only("a lockfile, summarised"), madeAs: "lockfile", summary };
  }
  const hunks = await compare(request, [before, old], [after, now]);
  const summary = isGenerated && maySummarise && summariseGenerated(old ?? "", now ?? "", hunks);
  if (summary) return { ...only("generated, summarised"), madeAs: "generated", summary };

  const blank = async (side: Side, written: string | undefined): Promise<Text | undefined> => {
    if (written === undefined) return undefined;
    if (side?.oid === inBase?.oid) return { written, blanked: written };
    const own =
      inBase === before
        ? hunks
        : await compare(request, [inBase, await readText(request, path, inBase)], [side, written]);
    return { written, blanked: await blankComments(path, written, addedLines(own)) };
  };
  const note = isBinaryNow ? "now binary" : isLockfile && "named as a lockfile, but it could not be read as one";
  return {
    ...{ path, status: note ? `${happened}: ${note}` : happened, hunks },
    ...{ old: await blank(before, old), now: await blank(after, now) },
    madeAs: isLockfile ? "lockfile" : isGenerated ? "generated" : undefined,
  };
}

type Version = [side: Side, text: string | undefined];

async function compare({ git }: ReviewRequest, [before, old]: Version, [after, now]: Version): Promise<Hunk[]> {
  if (before && after && old !== undefined && now !== undefined) return readHunks(git, before.oid, after.oid);
  return [{ oldAt: 0, removed: linesOf(old ?? "").length, newAt: 0, added: linesOf(now ?? "").length }];
}

function summariseGenerated(old: string, now: string, hunks: Hunk[]): string[] | undefined {
  const oldLines = linesOf(old);
  const newLines = linesOf(now);
  const removed = hunks.flatMap((hunk) => oldLines.slice(hunk.oldAt, hunk.oldAt + hunk.removed));
  const added = hunks.flatMap((hunk) => newLines.slice(hunk.newAt, hunk.newAt + hunk.added));
  if ([...removed, ...added].join("\n").length <= SMALL_CHANGE_CHARACTERS) return undefined;
  const hosts = findNewHosts(old, now);
  return [
    `${plural(added.length, "line")} added and ${removed.length} removed. It has ${now.length} characters, and had ${old.length}.`,
    ...(hosts.length > 0 ? [`NEW HOSTS: ${hosts.join(", ")}`] : []),
  ];
}

async function readText({ objects }: ReviewRequest, path: string, side: Side): Promise<string | undefined> {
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
