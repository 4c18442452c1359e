import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTextOrEmpty } from "../../common/text-file.ts";
import type { Checkout } from "./checkout.ts";
import { Git } from "./git.ts";

/** A gitignore pattern for exactly this path. */
export const literalPattern = (path: string): string =>
  `/${path.replace(/^\.\/|\/$/g, "").replace(/[\\*?[ ]/g, "\\$&")}`;

/** Keeps a task file that Nightmill creates out of the owner's `git status`. */
export function keepUntracked(gitFolder: string, path: string): void {
  const file = join(gitFolder, "info", "exclude");
  const text = readTextOrEmpty(file);
  if (text.split(/\r?\n/).includes(literalPattern(path))) return;
  mkdirSync(join(gitFolder, "info"), { recursive: true });
  appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : "\n"}${literalPattern(path)}\n`);
}

/** Call before writing to a task file. If the file is new, git is told to ignore it. Returns its full path. */
export function prepareTaskFile({ folder, commonFolder }: Checkout, name: string): string {
  const file = join(folder, name);
  if (existsSync(file)) return file;
  keepUntracked(commonFolder, name);
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

/** Whether the checkout's index holds this file, or any in this folder. */
export const isTracked = async (checkout: string, path: string): Promise<boolean> =>
  (await new Git(checkout).text(["--literal-pathspecs", "ls-files", "--", path])) !== "";
