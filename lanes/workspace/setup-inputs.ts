// What `setup` looked at, and so which changes can alter what it makes.

import { existsSync, lstatSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative } from "node:path";
import PQueue from "p-queue";
import { digest } from "../../common/digest.ts";
import { ancestorsOf, withAncestors } from "../../common/relative-paths.ts";
import { type FileChange, MODES, type Objects } from "../git/objects.ts";
import { consumeTrace, unescapePath } from "../process/trace.ts";
import { contains, resolvePath } from "../sandbox/mount-rules.ts";

export const FILE_CALLS = "%file,/^getdents,fchdir";

/** Paths are relative to the worktree, whose top folder is the empty path. */
export interface SetupInputs {
  /** Every path that it opened or asked about, also those that did not exist. */
  lookedUp: string[];
  listed: string[];
  /** It read the history or the index, so anything may matter. */
  readGit: boolean;
  /** The programs outside the worktree that it ran or looked for, each with the version of its file. */
  programs: [path: string, version: string][];
  /** A digest of the paths outside the worktree that it used and that still exist, apart from logs that it appended to. */
  outside: string;
}

const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;
/** A descriptor with its path and, for an `…at` call, the name after it; or a name by itself. */
const ARGUMENT = new RegExp(String.raw`(AT_FDCWD|\d+)<(/(?:[^>\\]|\\.)*)>(?:, ${QUOTED})?|${QUOTED}`, "g");
/** Finding the repository, or setting a hook, reads none of these. */
const GIT_CONTENT = /^\.git\/(index$|packed-refs$|objects\/.|refs\/.)/;

const KERNEL_FILE = /^\/(proc|dev|sys)\//;

/** Reading an install's trace takes tens of megabytes, and at the start of a night every lane has one. */
const readings = new PQueue({ concurrency: 1 });

/** Nothing if the run was not traced. `outputs` are the untracked entries that `setup` made. */
export const readSetupInputs = (
  traceFile: string,
  worktree: string,
  outputs: string[],
): Promise<SetupInputs | undefined> => readings.add(() => readTrace(traceFile, worktree, outputs));

async function readTrace(traceFile: string, worktree: string, outputs: string[]): Promise<SetupInputs | undefined> {
  const top = resolvePath(worktree).path;
  const locator = new Locator(top, new Set(outputs));
  const lookedUp = new Set<string>();
  const listed = new Set<string>();
  const programs = new Set<string>();
  const outside = new Set<string>();
  const logs = new Set<string>();
  let isAppending = false;
  const note = (into: Set<string>, path: string) => {
    const found = locator.locate(path);
    if (found !== undefined) into.add(found);
    else if (!contains(top, posix.normalize(path))) (isAppending ? logs : outside).add(posix.normalize(path));
  };
  // Older calls such as `access` do not show the working folder, so their paths count in every one that was seen.
  const folders = new Set([top]);
  const relativePaths = new Set<string>();
  const isTraced = await consumeTrace(traceFile, (line) => {
    const call = /^\d+ +(\w+)/.exec(line)?.[1] ?? "";
    isAppending = line.includes("O_APPEND");
    for (const [, descriptor, opened, nameIn, nameAlone] of line.matchAll(ARGUMENT)) {
      const folder = opened && unescapePath(opened);
      const name = unescapePath(nameIn ?? nameAlone ?? "");
      if (folder && (descriptor === "AT_FDCWD" || call === "fchdir")) folders.add(folder);
      if (folder && call.startsWith("getdents")) note(listed, folder);
      else if (isAbsolute(name)) note(lookedUp, name);
      else if (folder) note(lookedUp, name ? `${folder}/${name}` : folder);
      else if (name) relativePaths.add(name);
      if (call === "execve" && isAbsolute(name) && !contains(top, name)) programs.add(name);
      if (call !== "chdir") continue;
      for (const from of isAbsolute(name) ? [""] : [...folders]) {
        const target = resolvePath(`${from}/${name}`);
        if (target.found === "folder") folders.add(target.path);
      }
    }
  });
  if (!isTraced) return undefined;
  const lasting = [...outside].filter((path) => !logs.has(path) && !KERNEL_FILE.test(path) && existsSync(path));
  for (const folder of folders) {
    // From inside an output, only a path that climbs out of it can name a tracked file.
    const isInTree = locator.locate(folder) !== undefined && !outputs.includes(relative(top, folder));
    for (const path of relativePaths) if (isInTree || path.includes("..")) note(lookedUp, `${folder}/${path}`);
  }
  const all = [...lookedUp];
  return {
    lookedUp: [...all.filter((path) => !path.startsWith(".git/")), ...outputs],
    listed: [...listed],
    readGit: all.some((path) => GIT_CONTENT.test(path)),
    programs: [...programs].map((path) => [path, versionOf(path)]),
    outside: digest(lasting.sort()),
  };
}

function versionOf(program: string): string {
  const { path, found } = resolvePath(program);
  if (found !== "file") return "";
  const { size, mtimeMs } = statSync(path);
  return `${path} ${size} ${mtimeMs}`;
}

/** A program that `setup` ran, and that has been upgraded or removed since. */
export const findChangedProgram = (inputs: SetupInputs | undefined): string | undefined =>
  inputs?.programs.find(([path, version]) => versionOf(path) !== version)?.[0];

/** Follows links, such as those by which a monorepo's packages find each other, also to a file that does not exist. */
class Locator {
  readonly #top: string;
  readonly #outputs: Set<string>;
  readonly #resolved = new Map([["/", "/"]]);

  constructor(top: string, outputs: Set<string>) {
    this.#top = top;
    this.#outputs = outputs;
  }

  /** The path relative to the worktree. Nothing if it is outside the worktree, or below one of the outputs. */
  locate(path: string): string | undefined {
    const real = this.#resolve(path);
    if (!contains(this.#top, real)) return undefined;
    const found = real.slice(this.#top.length + 1);
    return ancestorsOf(found).some((folder) => this.#outputs.has(folder)) ? undefined : found;
  }

  /** Only folders and links are remembered, since an install looks at very many files. */
  #resolve(path: string, isFolder = false): string {
    const known = this.#resolved.get(path);
    if (known || dirname(path) === path) return known ?? path;
    const folder = this.#resolve(dirname(path), true);
    const entry = join(folder, basename(path));
    const target = readLink(entry);
    // Stored before the link is followed, so that a circle of links ends.
    if (isFolder || target) this.#resolved.set(path, entry);
    if (!target) return entry;
    const real = this.#resolve(isAbsolute(target) ? target : `${folder}/${target}`);
    this.#resolved.set(path, real);
    return real;
  }
}

function readLink(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // A folder on the way is a file, or cannot be read.
    return undefined;
  }
}

/** Why `setup` may do something else on `to` than it did on `from`. Nothing if it cannot. */
export async function findSetupChange(
  objects: Objects,
  inputs: SetupInputs | undefined,
  from: string,
  to: string,
): Promise<string | undefined> {
  if (from === to) return undefined;
  if (inputs?.readGit) return "setup reads the git history";
  if (!(await objects.info(from))) return "the commit that it ran on has gone";
  const changes = await objects.changes(from, to);
  if (!inputs) return changes.length > 0 ? "what setup reads is not known" : undefined;
  const lookedUp = new Set(inputs.lookedUp);
  const listed = new Set(inputs.listed);
  const holdsLookedUp = new Set(inputs.lookedUp.flatMap(ancestorsOf));
  for (const change of changes) {
    const { path, before, after } = change;
    if (lookedUp.has(path) || holdsLookedUp.has(path) || affectsOtherPaths(change)) return `${path} changed`;
    if (before && after) continue;
    // An added or removed file may also add or remove the folders above it.
    for (const entry of withAncestors(path)) {
      if (entry !== path && (await objects.info(`${before ? to : from}:${entry}`))) break;
      const parent = ancestorsOf(entry)[0] ?? "";
      if (lookedUp.has(entry) || listed.has(parent)) return `${entry} was ${before ? "removed" : "added"}`;
    }
  }
  return undefined;
}

/** A link redirects other paths, attributes decide other files' bytes, and ignore rules decide which outputs git sees. */
const affectsOtherPaths = ({ path, before, after }: FileChange): boolean =>
  [".gitattributes", ".gitignore"].includes(posix.basename(path)) ||
  [before, after].some((side) => side?.mode === MODES.link || side?.mode === MODES.submodule);
