import { UserError } from "../common/errors.ts";

/*
 * A folder of tasks is handled as one text that holds its files. It is then read, compared with the branch and
 * edited in a commit just as a single file is.
 */

/** The texts of a folder's files, by their paths inside it. */
export type FolderFiles = Map<string, string>;

/** Where the files lie that `isReadFromFolder` accepts. */
export const SUBFOLDERS = ["", "tasks/", "completed/"];

/** Whether a path inside a Backlog.md folder says anything about its tasks. */
export const isReadFromFolder = (path: string): boolean =>
  /^(config\.ya?ml|(tasks|completed)\/[a-z]+-\d[^/]*\.md)$/i.test(path);

export const packFolder = (files: FolderFiles): string =>
  JSON.stringify([...files].sort(([a], [b]) => (a < b ? -1 : 1)));

export function unpackFolder(text: string): FolderFiles {
  try {
    return new Map(text === "" ? [] : JSON.parse(text));
  } catch {
    throw new UserError("A single file was found where a Backlog.md folder should be. Put the folder back.");
  }
}
