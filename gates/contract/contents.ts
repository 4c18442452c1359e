import { diffArrays } from "diff";
import type { FileChange, Objects } from "../../lanes/git/objects.ts";
import { MODES } from "../../lanes/git/objects.ts";
import { FILE_BYTES_MAX } from "../../lanes/git/tree.ts";
import { conflictMarkers } from "./additions/conflicts.ts";
import { secrets } from "./additions/secrets.ts";
import type { ContractResult, Violation } from "./contract.ts";
import { registeredTests, testSwitches } from "./exemptions/build-files.ts";
import { listEntries } from "./exemptions/lists.ts";
import { suppressions } from "./exemptions/suppressions.ts";
import { testsAndAssertions } from "./exemptions/tests.ts";
import { Lookout, type Sighting, type Source } from "./sightings.ts";

const EDITS_MAX = 300;
/** Longer lines are minified or generated, and only their two ends are kept. */
const LINE_LENGTH_MAX = 2000;

export interface Contents extends Pick<ContractResult, "size" | "violations"> {
  exemptions: Sighting[];
}

/** Compares what the changed files held with what they hold, one file in memory at a time. */
export async function judgeContents(objects: Objects, changes: FileChange[]): Promise<Contents> {
  const markers = new Lookout(conflictMarkers);
  const leaks = new Lookout(secrets);
  const loopholes = [suppressions, listEntries, testSwitches].map((scan) => new Lookout(scan));
  const tests = [testsAndAssertions, registeredTests].map((scan) => new Lookout(scan));
  const oldFiles = new Set(changes.map(({ before }) => before?.oid));
  const size = { added: 0, removed: 0 };
  const violations: Violation[] = [];

  for (const { path, before, after } of changes) {
    if (before?.oid === after?.oid) continue;
    const [oldBytes, bytes] = [await bytesOf(objects, before), await bytesOf(objects, after)];
    if (bytes > FILE_BYTES_MAX) {
      const wasHuge = oldFiles.has(after?.oid) || (oldBytes > FILE_BYTES_MAX && bytes - oldBytes <= FILE_BYTES_MAX);
      const message = `is ${(bytes / 2 ** 20).toFixed(1)} MB, over the limit of 5 MB. Remove it, or generate it in the build.`;
      if (!wasHuge) violations.push({ rule: "huge-file", path, message });
      continue;
    }
    const old = await sourceOf(objects, path, oldBytes > 0 && oldBytes <= FILE_BYTES_MAX ? before : undefined);
    const now = await sourceOf(objects, path, bytes > 0 ? after : undefined);
    const { added, removed } = countLines(old.lines, now.lines);
    size.added += added;
    size.removed += removed;
    for (const lookout of [markers, leaks, ...loopholes, ...tests]) await lookout.compare(old, now);
  }
  const refuse = (rule: string, advice: string) => (one: Sighting) => ({
    rule,
    path: one.path,
    line: one.line,
    message: `adds ${one.what}. ${advice}`,
  });
  return {
    size,
    exemptions: [...loopholes.flatMap((lookout) => lookout.added()), ...tests.flatMap((lookout) => lookout.removed())],
    violations: [
      ...violations,
      ...markers.added().map(refuse("conflict-marker", "Resolve the conflict and remove its markers.")),
      ...leaks
        .added()
        .map(refuse("secret", "Remove it, and read it from the environment. A test can build a fake one as it runs.")),
    ],
  };
}

async function bytesOf(objects: Objects, side: FileChange["after"]): Promise<number> {
  return side && side.mode !== MODES.submodule ? ((await objects.info(side.oid))?.size ?? 0) : 0;
}

/** A binary file has text, which may hold a secret, but no lines. */
async function sourceOf(objects: Objects, path: string, side: FileChange["after"]): Promise<Source> {
  const body = (side && (await objects.read(side.oid))) ?? Buffer.alloc(0);
  const text = body.toString(body[0] === 0xff && body[1] === 0xfe ? "utf16le" : "utf8");
  // A stray NUL in a comment does not stop source code from running, so it must not hide it either.
  const binary = text.includes("\0") && text.includes("\uFFFD");
  return { path, text, lines: binary || text === "" ? [] : text.replace(/\n$/, "").split("\n").map(clipped) };
}

const clipped = (line: string): string =>
  line.length > LINE_LENGTH_MAX ? line.slice(0, LINE_LENGTH_MAX / 2) + line.slice(-LINE_LENGTH_MAX / 2) : line;

function countLines(old: string[], now: string[]): ContractResult["size"] {
  const [inOld, inNow] = [new Set(old), new Set(now)];
  const [left, right] = [old.filter((line) => inNow.has(line)), now.filter((line) => inOld.has(line))];
  // An exact diff is quadratic in its edits, so past a bound every line that both versions have counts as kept.
  const runs = diffArrays(left, right, { maxEditLength: EDITS_MAX });
  const kept =
    runs?.reduce((sum, run) => sum + (run.added || run.removed ? 0 : run.count), 0) ??
    Math.min(left.length, right.length);
  return { added: now.length - kept, removed: old.length - kept };
}
