import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { didYouMean, messageOf, UserError } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import { porcelain } from "./porcelain.ts";

export type Setting = [key: string, value: string];

/** What the factory needs to know about the owner's checkout. Reading it changes nothing there. */
export interface Checkout {
  folder: string;
  gitFolder: string;
  /** Shared by a checkout and its linked worktrees. */
  commonFolder: string;
  settings: Setting[];
}

/** Where work lands. */
export interface Target {
  /** The remote's name; absent when work lands in the owner's own repository. */
  remote?: string;
  url: string;
  pushUrl: string;
  /** Absent for the remote's default branch. */
  branch?: string;
}

const LOCAL_BRANCH = "nightmill";
const MIN_GIT_VERSION = [2, 38] as const;

export async function readCheckout(folder: string): Promise<Checkout> {
  const git = porcelain(folder);
  const [folders, settings, version] = await Promise.all([
    git.revparse(["--absolute-git-dir", "--git-common-dir"]),
    readSettings(folder),
    git.version(),
  ]).catch((error) => {
    throw new UserError(`git cannot read ${folder}: ${messageOf(error)}`);
  });
  if (version.major === MIN_GIT_VERSION[0] && version.minor < MIN_GIT_VERSION[1]) {
    throw new UserError(`This is git ${version}. Nightmill needs ${MIN_GIT_VERSION.join(".")} or later: upgrade git.`);
  }
  const [gitFolder = "", commonFolder = ""] = folders.split("\n");
  return { folder, gitFolder, commonFolder: resolve(folder, commonFolder), settings };
}

export async function readSettings(folder: string): Promise<Setting[]> {
  const entries = (await porcelain(folder).raw("config", "--list", "-z")).split("\0").slice(0, -1);
  return entries.map((entry) => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
}

export const settingOf = (settings: Setting[], key: string): string | undefined =>
  settings.findLast(([name]) => name === key)?.[1];

export function resolveTarget({ folder, settings }: Checkout, config: Pick<Config, "remote" | "branch">): Target {
  const remotes = [...new Set(settings.flatMap(([key]) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []))];
  if (remotes.length === 0 && !config.remote)
    return { url: folder, pushUrl: folder, branch: config.branch ?? LOCAL_BRANCH };
  const remote = config.remote ?? (remotes.length === 1 ? remotes[0] : undefined) ?? "origin";
  const url = settings.find(([key]) => key === `remote.${remote}.url`)?.[1];
  if (url === undefined) {
    const hint = didYouMean(remote, remotes) || ` Set \`remote\` to one that \`git remote\` lists, or add it.`;
    throw new UserError(`nightmill.yaml: the repository has no remote "${remote}".${hint}`);
  }
  // A relative path must be made absolute, because git will use it from the private clone.
  const resolveAddress = (address: string) =>
    existsSync(resolve(folder, address)) || /^\.\.?[/\\]/.test(address) ? resolve(folder, address) : address;
  const pushUrl = settingOf(settings, `remote.${remote}.pushurl`) ?? url;
  return { remote, url: resolveAddress(url), pushUrl: resolveAddress(pushUrl), branch: config.branch };
}
