import { existsSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { PastLimit } from "../common/errors.ts";
import { readTextFile } from "../common/text-file.ts";
import { isReadFromFolder, packFolder, SUBFOLDERS } from "./folder-text.ts";

export const TASK_FILE_LIMIT = { megabytes: 16, what: "a task file" };

/** The text of a task file, or undefined if there is no such file. For a folder, see `packFolder`. */
export function readTaskFile(file: string): string | undefined {
  if (!isFolder(file)) return readTextFile(file, TASK_FILE_LIMIT);
  const paths = listFolder(file);
  const sizeOf = (path: string): number => statSync(join(file, path), { throwIfNoEntry: false })?.size ?? 0;
  checkSize(
    paths.reduce((bytes, path) => bytes + sizeOf(path), 0),
    file,
  );
  const files = new Map<string, string>();
  for (const path of paths) {
    const text = readTextFile(join(file, path), TASK_FILE_LIMIT);
    if (text !== undefined) files.set(path, text);
  }
  return packFolder(files);
}

export function checkSize(bytes: number, name: string): void {
  const { megabytes } = TASK_FILE_LIMIT;
  if (bytes > megabytes * 2 ** 20)
    throw new PastLimit(`${name} is past the limit of ${megabytes} MB. Make it smaller.`);
}

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** Nothing if there is no such folder. */
export const namesIn = (folder: string): string[] => (isFolder(folder) ? readdirSync(folder) : []);

/** The files that are read from a folder of tasks, by their paths inside it. */
export const listFolder = (folder: string): string[] =>
  SUBFOLDERS.flatMap((inner) => namesIn(join(folder, inner)).map((name) => inner + name)).filter(isReadFromFolder);

/** A path from the config as git spells it. */
export const sourceName = (path: string): string => posix.normalize(path).replace(/\/$/, "");

/** Whether the path is one of these task files, or lies in one that is a folder. */
export const isAmongTaskFiles = (path: string, names: string[]): boolean =>
  names.some((name) => `${path}/`.startsWith(`${name}/`));

/** Changes whenever the file is written, replaced, created or removed. */
export function fileVersion(file: string): string {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
}

/** Blocks the thread, to give another writer a moment to finish. */
export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
