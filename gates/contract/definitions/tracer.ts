import type { Tree } from "../../../lanes/git/tree.ts";
import type { Command } from "../commands.ts";

/** A section of a file that must stay as it is. */
export interface Section {
  name: string;
  /** Equal for two versions of the file exactly when the part is the same. A missing file is "". */
  read(text: string): unknown;
}

/** A file, present or not, that defines a command. */
export interface Protection {
  /** A glob if it holds a `*`. */
  path: string;
  /** If absent, the whole file is protected. */
  section?: Section;
  /** The command, as in "the gate `test`". */
  origin: string;
}

/** Follows one of the owner's commands to everything that defines it, in the tree before the change. */
export interface Tracer {
  tree: Tree;
  /** The command is the task's own `check:`, which may name what the builder has yet to write. */
  isTaskCheck: boolean;
  protect(path: string, section?: Section): void;
  /** Records the step, and is true only the first time, so that scripts which call each other do not loop. */
  isFirstVisit(step: string): boolean;
  followShell(text: string, folder: string, home?: string): Promise<void>;
  followCommand(command: Command): Promise<void>;
}

/** The values given to a flag, as `--flag value` or `--flag=value`. */
export function flagValues(words: string[], flag: RegExp): string[] {
  return words.flatMap((word, at) => {
    const [name = "", ...value] = word.split("=");
    if (!flag.test(name)) return [];
    return value.length > 0 ? value.join("=") : (words[at + 1] ?? []);
  });
}

/** The words from the first that is neither a flag nor the value of one of the `valued` flags. */
export function afterFlags(words: string[], valued: RegExp): string[] {
  const at = words.findIndex((word, index) => !word.startsWith("-") && !valued.test(words[index - 1] ?? ""));
  return at < 0 ? [] : words.slice(at);
}
