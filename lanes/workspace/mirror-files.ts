import {
  closeSync,
  constants,
  ftruncateSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";

/** By name, a file's contents or a folder's. */
export type FolderContents = Map<string, string | Buffer | FolderContents>;

export function contentsOf(files: [path: string, contents: string | Buffer][]): FolderContents {
  const top: FolderContents = new Map();
  for (const [path, contents] of files) {
    const folders = path.split("/");
    const name = folders.pop() ?? path;
    let parent = top;
    for (const folder of folders) {
      if (!parent.has(folder)) parent.set(folder, new Map());
      parent = parent.get(folder) as FolderContents;
    }
    parent.set(name, contents);
  }
  return top;
}

/**
 * Leaves exactly these contents at a path, and follows no link. It writes over the files that are there, because
 * creating and removing files is what takes the time.
 */
export function mirror(path: string, contents: string | Buffer | FolderContents): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const isFolder = contents instanceof Map;
  const isReusable = isFolder ? stats?.isDirectory() : stats?.isFile() && stats.nlink === 1;
  if (stats && !isReusable) rmSync(path, { recursive: true });
  if (!isFolder) {
    writeOver(path, contents);
    return;
  }
  if (!isReusable) mkdirSync(path);
  for (const name of readdirSync(path)) if (!contents.has(name)) rmSync(join(path, name), { recursive: true });
  for (const [name, inner] of contents) mirror(join(path, name), inner);
}

/** Emptying the file first would make ext4 flush it. */
function writeOver(path: string, contents: string | Buffer): void {
  const descriptor = openSync(path, constants.O_WRONLY | constants.O_CREAT);
  try {
    writeFileSync(descriptor, contents);
    ftruncateSync(descriptor, Buffer.byteLength(contents));
  } finally {
    closeSync(descriptor);
  }
}
