import { isUtf8 } from "node:buffer";
import { readAttributes } from "../../../lanes/git/attributes.ts";
import type { Clone, Merged } from "../../../lanes/git/clone.ts";
import { mapSides, type Sides } from "../../../lanes/git/merge-file.ts";
import { MODES } from "../../../lanes/git/objects.ts";
import { replaceFileInTree } from "../../../lanes/git/tree-edits.ts";
import type { Resolution, Work } from "../../../ledger/events/task.ts";
import { crossesRelease, isChangelog } from "./changelog.ts";
import { isLockfile, type Lockfiles } from "./lockfiles.ts";
import { resolveText } from "./text.ts";

/** A larger file is not written by hand. */
const TEXT_BYTES_MAX = 4 * 2 ** 20;

export interface Resolved extends Merged {
  resolved: Resolution[];
  /** The result does more or less than the change that was checked, so it has to be checked again. */
  altersChange: boolean;
  /** Why a conflict is left, where its markers do not show that. */
  reason?: string;
}

/** git's merge, followed by whatever code can resolve of its conflicts. The gates judge the result. */
export class Merger {
  readonly #clone: Clone;
  readonly #lockfiles: Lockfiles;

  constructor(clone: Clone, lockfiles: Lockfiles) {
    this.#clone = clone;
    this.#lockfiles = lockfiles;
  }

  /** Applies a change to another commit, as a cherry-pick would. */
  async replay(work: Work, onto: string, signal: AbortSignal): Promise<Resolved> {
    const merged = await this.#clone.replay(work, onto);
    return this.resolve(merged, { base: work.base, ours: onto, theirs: work.commit }, signal);
  }

  /** `merged` is what git made of these three commits. */
  async resolve(merged: Merged, commits: Sides<string>, signal: AbortSignal): Promise<Resolved> {
    const { git, objects } = this.#clone;
    const result: Resolved = { ...merged, resolved: [], altersChange: false };
    if (merged.isDisjoint) return result;
    const contested = await this.#findContested(commits);
    // git reads no attributes in a bare repository, and a change must not bring its own.
    const attributes = await readAttributes(this.#clone, commits.ours, [...contested.keys()], ["merge"]);
    const driverOf = (path: string) => attributes.get(path)?.merge;
    const isNeverMerged = (path: string) => driverOf(path) === "unset" || driverOf(path) === "binary";
    result.conflicts = [...new Set([...merged.conflicts, ...[...contested.keys()].filter(isNeverMerged)])];
    const accept = async (path: string, blob: string, how: Resolution["how"]) => {
      result.tree = await replaceFileInTree(objects, result.tree, path, blob);
      result.conflicts = result.conflicts.filter((other) => other !== path);
      result.resolved.push({ path, how });
    };

    for (const [path, blobs] of contested) {
      const isConflict = result.conflicts.includes(path);
      // Lines that merge cleanly can still double a changelog's heading, or put an entry in a version that is out.
      if (isNeverMerged(path) || isLockfile(path) || !(isConflict || isChangelog(path))) continue;
      const texts = await this.#readTexts(blobs);
      const resolved = texts && (await resolveText(git, path, texts, driverOf(path)));
      const blob = resolved && (await objects.write("blob", resolved.text));
      if (blob && (isConflict || blob !== (await objects.info(`${result.tree}:${path}`))?.oid))
        await accept(path, blob, resolved.how);
      if (!resolved && !isConflict && texts && crossesRelease(texts)) {
        result.conflicts.push(path);
        result.reason = `A release was made meanwhile, so entries in ${path} may be under the wrong version`;
      }
      result.altersChange ||= resolved?.altersChange === true;
    }
    // A package manager needs the merged manifests, and is not worth running if a builder has to come anyway.
    for (const path of result.conflicts.every(isLockfile) ? result.conflicts : []) {
      const blobs = contested.get(path);
      const made = blobs && (await this.#lockfiles.regenerate({ path, blobs, tree: result.tree, commits }, signal));
      if (made?.blob) await accept(path, made.blob, "lockfile");
      else if (made) result.reason = `${path} could not be made again: ${made.reason}`;
    }
    return result;
  }

  /** The plain files that the two sides changed differently, with their blobs. The base has none if both added it. */
  async #findContested({ base, ours, theirs }: Sides<string>): Promise<Map<string, Sides<string | undefined>>> {
    const { objects } = this.#clone;
    const own = new Map((await objects.changes(base, ours)).map(({ path, after }) => [path, after]));
    const contested = new Map<string, Sides<string | undefined>>();
    for (const { path, before, after } of await objects.changes(base, theirs)) {
      const other = own.get(path);
      const isPlain = after?.mode === MODES.file || after?.mode === MODES.program;
      const isEditedByBoth = new Set([before?.oid, other?.oid, after?.oid]).size === 3;
      if (isPlain && other?.mode === after.mode && isEditedByBoth)
        contested.set(path, { base: before?.oid, ours: other.oid, theirs: after.oid });
    }
    return contested;
  }

  async #readTexts(blobs: Sides<string | undefined>): Promise<Sides<string> | undefined> {
    const { objects } = this.#clone;
    const reads = mapSides(blobs, async (blob) => {
      if (!blob) return "";
      const bytes = ((await objects.info(blob))?.size ?? 0) <= TEXT_BYTES_MAX ? await objects.read(blob) : undefined;
      return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
    });
    const [base, ours, theirs] = await Promise.all([reads.base, reads.ours, reads.theirs]);
    return base === undefined || ours === undefined || theirs === undefined ? undefined : { base, ours, theirs };
  }
}
