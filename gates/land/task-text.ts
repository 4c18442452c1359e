import { isReadFromFolder, packFolder, SUBFOLDERS, unpackFolder } from "../../backlog/folder-text.ts";
import { checkSize } from "../../backlog/task-file.ts";
import { decodeText } from "../../common/text-file.ts";
import { type FileChange, MODES, type Objects } from "../../lanes/git/objects.ts";
import { applyChanges, replaceFileInTree } from "../../lanes/git/tree-edits.ts";

/** A task file or folder in a commit, as `readTaskFile` would read it from the disk. */
export async function taskTextAt(objects: Objects, treeish: string, path: string): Promise<string | undefined> {
  let bytes = 0;
  const readBlob = async (file: string): Promise<string | undefined> => {
    const blob = await objects.info(`${treeish}:${file}`);
    if (blob?.type !== "blob") return undefined;
    bytes += blob.size;
    checkSize(bytes, `${path} on the branch`);
    return decodeText((await objects.read(blob.oid)) ?? Buffer.alloc(0), `${file} on the branch`);
  };
  if (!(await isTree(objects, treeish, path))) return readBlob(path);
  const files = new Map<string, string>();
  for (const inner of SUBFOLDERS) {
    const folder = await objects.info(`${treeish}:${path}/${inner}`);
    for (const { name } of folder?.type === "tree" ? await objects.entries(folder.oid) : []) {
      const text = isReadFromFolder(inner + name) ? await readBlob(`${path}/${inner}${name}`) : undefined;
      if (text !== undefined) files.set(inner + name, text);
    }
  }
  return packFolder(files);
}

/** The tree with its task file or folder changed from the text `before` to `after`. */
export async function replaceTaskText(
  objects: Objects,
  tree: string,
  path: string,
  { before, after }: { before: string; after: string },
): Promise<string> {
  if (before === after) return tree;
  if (!(await isTree(objects, tree, path)))
    return replaceFileInTree(objects, tree, path, await objects.write("blob", after));
  const old = unpackFolder(before);
  const files = unpackFolder(after);
  const addedOrRemoved: FileChange[] = [...old.keys()]
    .filter((name) => !files.has(name))
    .map((name) => ({ path: `${path}/${name}` }));
  let edited = tree;
  for (const [name, text] of files) {
    if (text === old.get(name)) continue;
    const oid = await objects.write("blob", text);
    if (old.has(name)) edited = await replaceFileInTree(objects, edited, `${path}/${name}`, oid);
    else addedOrRemoved.push({ path: `${path}/${name}`, after: { mode: MODES.file, oid } });
  }
  return applyChanges(objects, edited, addedOrRemoved);
}

const isTree = async (objects: Objects, treeish: string, path: string): Promise<boolean> =>
  (await objects.info(`${treeish}:${path}`))?.type === "tree";
