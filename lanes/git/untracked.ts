import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A gitignore pattern for exactly this path. */
export const literalPattern = (path: string): string =>
  `/${path.replace(/^\.\/|\/$/g, "").replace(/[\\*?[ ]/g, "\\$&")}`;

/** Keeps a queue file that Nightmill creates out of the owner's `git status`. */
export function keepUntracked(gitFolder: string, path: string): void {
  const file = join(gitFolder, "info", "exclude");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  if (text.split(/\r?\n/).includes(literalPattern(path))) return;
  mkdirSync(join(gitFolder, "info"), { recursive: true });
  appendFileSync(file, `${text === "" || text.endsWith("\n") ? "" : "\n"}${literalPattern(path)}\n`);
}
