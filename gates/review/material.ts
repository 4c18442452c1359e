import { MODES } from "../../lanes/git/objects.ts";
import { Tree } from "../../lanes/git/tree.ts";
import { type ChangedFile, readChange, readChangedFiles } from "./changed-files.ts";
import { depthOf, filesWithSuppressions } from "./depth.ts";
import { type Framing, formatIntroduction } from "./introduction.ts";
import { DIFF_ONLY, type Excerpt, listFile, rangeAround, sizeOf, WHOLE_FILE } from "./listing.ts";
import { checkPartCount, PART_CHARACTERS, type Part, splitIntoParts } from "./parts.ts";
import type { ReviewRequest } from "./request.ts";
import type { Since } from "./since.ts";

/** For a longer file, a full review shows only the lines around each change. */
const WHOLE_FILE_CHARACTERS = 60_000;
const LINES_AROUND = { change: 60, laterChange: 20, suppression: 30 };

const NARROW =
  "The change is reviewed because it switches off a check. You see the code around that, and little of the rest. What is left out is not missing.";
const LATER =
  "An earlier version of this change has been reviewed. You see only what has changed since, so an unmarked line may be part of the change too. Look for what these edits break, or take back from the task. What is left out is not missing.";
const UNCHANGED = "This change has been reviewed, and is the same now. What was shown then is left out.";
const LATER_WITH_BLOCKERS = "Whether the earlier blockers are fixed is asked separately.";

export interface Material {
  request: ReviewRequest;
  since?: Since;
  /** The whole change. */
  files: ChangedFile[];
  /** In a later round, the files that differ from what was read before. */
  edits: ChangedFile[];
  /** What the finders read. */
  parts: Part[];
  /** The files whose content neither this round nor the one that it builds on has shown. */
  unshown: string[];
}

export async function prepareMaterial(request: ReviewRequest, since?: Since): Promise<Material> {
  const files: ChangedFile[] = [];
  let characters = 0;
  for await (const file of readChangedFiles(request)) {
    files.push(file);
    // Checked as it goes, so that a huge change is not read to its end.
    characters += sizeOf(listFile(file, { around: 0 }));
    checkPartCount(characters / PART_CHARACTERS);
  }
  const edits = since ? await readEdits(request, files, since) : [];
  const edited = new Set(edits.map(({ path }) => path));
  const unread = files.filter(({ path }) => !edited.has(path) && (since?.unread.has(path) ?? true));
  // With nothing to tell where a blocker's fix is, no file can be left out.
  const needed = since || !request.earlier?.open.length ? filesWithSuppressions(request, files) : undefined;
  const isNeeded = ({ path }: ChangedFile): boolean => !needed || needed.has(path) || (!since && needed.size === 0);
  const shown = [...edits, ...unread.filter(isNeeded)];

  const notes = [
    ...(depthOf(request) === "narrow" && request.reasons.length > 0 ? [NARROW] : []),
    ...(since ? [edits.length > 0 ? LATER : UNCHANGED] : []),
    ...(since && request.earlier?.open.length ? [LATER_WITH_BLOCKERS] : []),
  ];
  const excerpts = shown.map((file): [ChangedFile, Excerpt] => [file, excerptFor(file, request, since)]);
  const parts = layOut(request, excerpts, { files, notes, reader: "finder" });
  const unshown = [
    ...unread.filter((file) => !isNeeded(file)),
    ...files.filter(({ madeAs, summary }) => madeAs === "generated" && summary),
  ];
  return { request, since, files, edits, parts, unshown: [...new Set(unshown.map(({ path }) => path))] };
}

export function layOut(
  request: ReviewRequest,
  excerpts: [ChangedFile, Excerpt][],
  framing: Omit<Framing, "shown">,
): Part[] {
  const shown = excerpts.map(([file]) => file);
  return splitIntoParts(
    excerpts.map(([file, excerpt]) => listFile(file, excerpt)),
    (view) => formatIntroduction(request, { ...framing, shown }, view),
  );
}

export function fullExcerpt({ madeAs, now }: ChangedFile): Excerpt {
  if (madeAs) return DIFF_ONLY;
  return (now?.written.length ?? 0) <= WHOLE_FILE_CHARACTERS ? WHOLE_FILE : { around: LINES_AROUND.change };
}

function excerptFor(file: ChangedFile, request: ReviewRequest, since: Since | undefined): Excerpt {
  const depth = depthOf(request);
  if (depth === "brief") return DIFF_ONLY;
  if (depth === "full" && !since) return fullExcerpt(file);
  const ranges = request.reasons.flatMap(({ path, line }) =>
    path === file.path && line ? [rangeAround(line, LINES_AROUND.suppression)] : [],
  );
  if (!since || file.madeAs) return { ...DIFF_ONLY, ranges };
  // A file that is new to the review gets what it would have got in the first round.
  const isNewToReview = depth === "full" && !since.paths.has(file.path);
  return isNewToReview ? fullExcerpt(file) : { around: LINES_AROUND.laterChange, ranges };
}

async function readEdits(request: ReviewRequest, files: ChangedFile[], since: Since): Promise<ChangedFile[]> {
  const { objects, base, commit } = request;
  const baseTree = new Tree(objects, base);
  const edits: ChangedFile[] = [];
  for (const change of await objects.changes(since.tree, commit)) {
    const whole = files.find(({ path }) => path === change.path);
    const isFromBase = since.unread.has(change.path) || !since.paths.has(change.path) || whole?.madeAs === "generated";
    if (whole && isFromBase) edits.push({ ...whole, status: `${whole.status}; this is its whole change` });
    else if (since.unread.has(change.path)) edits.push({ path: change.path, status: "no longer changed", hunks: [] });
    else {
      const entry = await baseTree.entry(change.path);
      const edit = await readChange(request, change, { inBase: entry?.mode === MODES.folder ? undefined : entry });
      edits.push(whole ? edit : { ...edit, status: `${edit.status}; it is now as it was before the change` });
    }
  }
  return edits;
}
