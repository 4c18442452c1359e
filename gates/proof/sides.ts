import { type FileChange, MODES, type Objects } from "../../lanes/git/objects.ts";
import { FILE_BYTES_MAX } from "../../lanes/git/tree.ts";
import type { Work } from "../../ledger/events/task.ts";
import { classifyPath } from "../contract/classify-change.ts";
import { joinInlineTests, mayHoldInlineTests, splitInlineTests } from "./inline-tests.ts";

/** One changed file on the test side, or the tests inside a source file. */
export interface TestEdit extends FileChange {
  /** The file in the tree that has the old tests with the new source, and in the one that has the reverse. */
  withOldTests?: FileChange["after"];
  withNewTests?: FileChange["after"];
  /** Set for tests inside a source file: only their part of its text. */
  inline?: { before: string; after: string };
}

/** A change, divided into what is tested and what tests it. Docs are neither. */
export interface Sides {
  hasSource: boolean;
  source: FileChange[];
  tests: TestEdit[];
  isOnlyChangelog: boolean;
}

const CHANGELOG = /(^|\/)((CHANGELOG|CHANGES|HISTORY|NEWS|RELEASES?)[^/]*$|\.changeset\/|changelog\.d\/)/i;

export async function splitIntoSides(objects: Objects, { base, commit }: Work, taskFile?: string): Promise<Sides> {
  const changes = (await objects.changes(base, commit)).filter(({ path }) => path !== taskFile);
  const isOnlyChangelog =
    changes.length > 0 && changes.every(({ path }) => CHANGELOG.test(path) && classifyPath(path) === "docs");
  const sides: Sides = { hasSource: false, source: [], tests: [], isOnlyChangelog };
  for (const change of changes) {
    const kind = classifyPath(change.path);
    if (kind === "tests") sides.tests.push({ ...change, withOldTests: change.before, withNewTests: change.after });
    else if (kind === "code") {
      const { edit, hasSource } = await splitSourceFile(objects, change);
      if (edit) sides.tests.push(edit);
      if (hasSource) sides.source.push(change);
    }
  }
  return { ...sides, hasSource: sides.source.length > 0 };
}

async function splitSourceFile(objects: Objects, change: FileChange): Promise<{ edit?: TestEdit; hasSource: boolean }> {
  if (!mayHoldInlineTests(change.path)) return { hasSource: true };
  const old = splitInlineTests(await readText(objects, change.before));
  const now = splitInlineTests(await readText(objects, change.after));
  if (old.tests === now.tests) return { hasSource: true };
  const mix = async (side: FileChange["after"], source: string, tests: string) =>
    side && { mode: side.mode, oid: await objects.write("blob", joinInlineTests(source, tests)) };
  const edit = {
    ...change,
    withOldTests: await mix(change.after, now.source, old.tests),
    withNewTests: await mix(change.before, old.source, change.after ? now.tests : old.tests),
    inline: { before: old.tests, after: now.tests },
  };
  return { edit, hasSource: old.source !== now.source };
}

/** Empty for a file that is missing, a submodule, or too large. */
export async function readText(objects: Objects, side: FileChange["after"]): Promise<string> {
  if (!side || side.mode === MODES.submodule) return "";
  const size = (await objects.info(side.oid))?.size ?? 0;
  return size > FILE_BYTES_MAX ? "" : String(await objects.read(side.oid));
}
