import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTaskFile } from "../../../backlog/task-file.ts";
import { UserError } from "../../../common/errors.ts";
import { setAsideFile } from "../../../lanes/git/git-folder.ts";
import { mergeTaskFile } from "./merge.ts";
import { storedText, type TaskFiles } from "./task-files.ts";

/** The owner's version of a task file, and the committed one that it was made from. An absent text is an absent file. */
interface Edit {
  path: string;
  base?: string;
  own?: string;
}

/** Makes the task files as they are committed, once the edits are safely stored in the git folder. */
export async function setEditsAside(files: TaskFiles, incoming: string): Promise<void> {
  const { git } = files;
  const edits: Edit[] = [];
  for (const path of await editedPaths(files, incoming))
    edits.push({ path, base: await storedText(git, `HEAD:${path}`), own: readTaskFile(join(git.folder, path)) });
  if (edits.length === 0) return;
  const store = setAsideFile(git.folder);
  writeFileSync(`${store}.new`, JSON.stringify(edits), { flush: true });
  renameSync(`${store}.new`, store);
  for (const { path, base } of edits) write(join(git.folder, path), base);
  await git.run(["--literal-pathspecs", "reset", "-q", "--", ...edits.map(({ path }) => path)]);
}

/** Merges stored edits into the task files as they are now. It may be repeated. Returns the files with conflicts. */
export async function putEditsBack({ git, formatOf }: TaskFiles): Promise<string[]> {
  const store = setAsideFile(git.folder);
  if (!existsSync(store)) return [];
  const conflicted: string[] = [];
  for (const { path, base, own } of JSON.parse(readFileSync(store, "utf8")) as Edit[]) {
    const file = join(git.folder, path);
    const theirs = readTaskFile(file);
    // Where one side has no such file, the side that changed anything wins.
    if (own === undefined || theirs === undefined || theirs === base)
      write(file, theirs === base ? own : (own ?? theirs));
    else {
      const { text, hasConflicts } = await mergeTaskFile(git, { base: base ?? "", own, theirs }, formatOf(path));
      write(file, text);
      if (hasConflicts) conflicted.push(path);
    }
  }
  rmSync(store);
  return conflicted;
}

/** The task files with changes, and the untracked ones that the update brings, which git overwrites if it ignores them. */
async function editedPaths({ git, names }: TaskFiles, incoming: string): Promise<string[]> {
  const changed = (...args: string[]) =>
    git.fields(["--literal-pathspecs", "diff", "-z", "--name-only", "--no-renames", ...args, "--", ...names]);
  const staged = await changed("--cached");
  const unstaged = await changed();
  const partlyStaged = staged.find((path) => unstaged.includes(path));
  if (partlyStaged)
    throw new UserError(
      `${partlyStaged} has both staged and unstaged changes. Commit or \`git add\` it, and run this again.`,
    );
  const arriving = await changed("--diff-filter=A", "HEAD", incoming);
  const statsOf = (path: string) => lstatSync(join(git.folder, path), { throwIfNoEntry: false });
  const edited = [...staged, ...unstaged, ...arriving.filter(statsOf)];
  // A link is left to git, as any other file is.
  return [...new Set(edited)].filter((path) => !statsOf(path)?.isSymbolicLink());
}

/** By renaming, so that a kill leaves the old text or the new. */
function write(file: string, text: string | undefined): void {
  if (text === undefined) {
    rmSync(file, { force: true });
    return;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.pull`, text, { mode: lstatSync(file, { throwIfNoEntry: false })?.mode, flush: true });
  renameSync(`${file}.pull`, file);
}
