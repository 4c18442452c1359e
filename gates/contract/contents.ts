import { diffArrays } from "diff";
import type { FileChange, Objects } from "../../lanes/git/objects.ts";
import { MODES } from "../../lanes/git/objects.ts";
import { FILE_BYTES_MAX } from "../../lanes/git/tree.ts";
import { findConflictMarkers } from "./additions/conflicts.ts";
import { findOwnerSecrets, findSecrets } from "./additions/secrets.ts";
import type { ContractInput, ContractResult, Violation } from "./contract.ts";
import { DiffScanner, type Match, type SourceFile } from "./diff-scanner.ts";
import { findRegisteredTests, findTestSwitches } from "./exemptions/build-files.ts";
import { findListEntries } from "./exemptions/lists.ts";
import { findSuppressions } from "./exemptions/suppressions.ts";

const EDITS_MAX = 300;
/** A longer line is taken to be minified or generated, and only its start and end are scanned. */
const LINE_LENGTH_MAX = 2000;

export interface ContentsResult extends Pick<ContractResult, "size" | "violations"> {
  exemptions: Match[];
}

/** Compares each changed file's old and new content, with one file in memory at a time. */
export async function checkContents(
  { objects, isInBase }: ContractInput,
  changes: FileChange[],
): Promise<ContentsResult> {
  const markers = new DiffScanner(findConflictMarkers);
  const leaks = new DiffScanner(findSecrets);
  const ownerSecrets = new DiffScanner(findOwnerSecrets);
  const exemptionScanners = [findSuppressions, findListEntries, findTestSwitches].map(
    (matcher) => new DiffScanner(matcher),
  );
  const registeredTests = new DiffScanner(findRegisteredTests);
  const oldFiles = new Set(changes.map(({ before }) => before?.oid));
  const size = { added: 0, removed: 0 };
  const violations: Violation[] = [];

  for (const { path, before, after } of changes) {
    if (before?.oid === after?.oid) continue;
    const oldBytes = await sizeOf(objects, before);
    const bytes = await sizeOf(objects, after);
    if (bytes > FILE_BYTES_MAX) {
      const wasHuge = oldFiles.has(after?.oid) || (oldBytes > FILE_BYTES_MAX && bytes - oldBytes <= FILE_BYTES_MAX);
      const message = `is ${(bytes / 2 ** 20).toFixed(1)} MB, over the limit of 5 MB. Remove it, or generate it in the build.`;
      if (!wasHuge) violations.push({ rule: "huge-file", path, message });
      continue;
    }
    const old = await readSource(objects, path, oldBytes > 0 && oldBytes <= FILE_BYTES_MAX ? before : undefined);
    const now = await readSource(objects, path, bytes > 0 ? after : undefined);
    const { added, removed } = countLines(old.lines, now.lines);
    size.added += added;
    size.removed += removed;
    for (const scanner of [markers, leaks, ownerSecrets, ...exemptionScanners, registeredTests])
      await scanner.compare(old, now);
  }
  const copiedSecrets: Match[] = [];
  // A value that the branch holds already, such as a default from .env.example, is no secret.
  for (const match of ownerSecrets.added()) if (!(await isInBase?.(match.keys[0] ?? ""))) copiedSecrets.push(match);
  const toViolation = (rule: string, advice: string) => (match: Match) => ({
    rule,
    path: match.path,
    line: match.line,
    message: `adds ${match.description}. ${advice}`,
  });
  return {
    size,
    exemptions: [...exemptionScanners.flatMap((scanner) => scanner.added()), ...registeredTests.removed()],
    violations: [
      ...violations,
      ...markers.added().map(toViolation("conflict-marker", "Resolve the conflict and remove its markers.")),
      ...[...leaks.added(), ...copiedSecrets].map(
        toViolation("secret", "Remove it, and read it from the environment. A test can build a fake one as it runs."),
      ),
    ],
  };
}

async function sizeOf(objects: Objects, side: FileChange["after"]): Promise<number> {
  return side && side.mode !== MODES.submodule ? ((await objects.info(side.oid))?.size ?? 0) : 0;
}

/** A binary file gets `text`, which is scanned for secrets, but no `lines`. */
async function readSource(objects: Objects, path: string, side: FileChange["after"]): Promise<SourceFile> {
  const body = (side && (await objects.read(side.oid))) ?? Buffer.alloc(0);
  const text = body.toString(body[0] === 0xff && body[1] === 0xfe ? "utf16le" : "utf8");
  // A stray NUL in a comment does not stop source code from running, so a NUL alone does not make a file binary.
  const binary = text.includes("\0") && text.includes("\uFFFD");
  return { path, text, lines: binary || text === "" ? [] : text.replace(/\n$/, "").split("\n").map(clipLine) };
}

const clipLine = (line: string): string =>
  line.length > LINE_LENGTH_MAX ? line.slice(0, LINE_LENGTH_MAX / 2) + line.slice(-LINE_LENGTH_MAX / 2) : line;

function countLines(old: string[], now: string[]): ContractResult["size"] {
  const inOld = new Set(old);
  const inNow = new Set(now);
  const left = old.filter((line) => inNow.has(line));
  const right = now.filter((line) => inOld.has(line));
  // An exact diff is quadratic in its edits, so past the limit every line in both versions counts as kept.
  const hunks = diffArrays(left, right, { maxEditLength: EDITS_MAX });
  const kept =
    hunks?.reduce((sum, hunk) => sum + (hunk.added || hunk.removed ? 0 : hunk.count), 0) ??
    Math.min(left.length, right.length);
  return { added: now.length - kept, removed: old.length - kept };
}
