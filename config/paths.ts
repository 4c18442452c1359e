import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import { UserError } from "../common/errors.ts";

/** Where Nightmill keeps the files of one repository. */
export interface Paths {
  /** The top folder of the owner's checkout. */
  checkout: string;
  /** The folder that holds every repository's state. */
  home: string;
  /** This repository's folder in `home`. It holds the four paths below. */
  state: string;
  ledger: string;
  logs: string;
  clone: string;
  trees: string;
}

export function findPaths(from: string): Paths {
  if (!existsSync(from)) throw new UserError(`${from} does not exist. Give -C a folder inside your repository.`);
  for (let folder = realpathSync(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return pathsOf(folder);
    if (dirname(folder) === folder) {
      throw new UserError(`${resolve(from)} is not in a git repository. Go to one, or name it with -C <folder>.`);
    }
  }
}

function pathsOf(checkout: string): Paths {
  const home = resolve(process.env.NIGHTMILL_HOME || envPaths("nightmill", { suffix: "" }).data);
  // A colon in a worktree's path would split the PATH that npm builds from it.
  const name = basename(checkout).replace(/[^\w.-]+/g, "-");
  const state = join(home, `${name}-${createHash("sha256").update(checkout).digest("hex").slice(0, 8)}`);
  const ledger = join(state, "ledger.db");
  const logs = join(state, "logs");
  return { checkout, home, state, ledger, logs, clone: join(state, "clone.git"), trees: join(state, "trees") };
}

/** Makes a folder, and any above it, that only the owner can enter. */
export const makePrivateFolder = (folder: string): void => void mkdirSync(folder, { recursive: true, mode: 0o700 });

/** The path of today's file of a log that never ends, and so is split by day. */
export const dailyLogPath = (logs: string, name: string): string =>
  join(logs, `${name}-${new Date().toISOString().slice(0, 10)}.log`);
