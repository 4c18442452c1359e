import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { isAmongTaskFiles } from "../../backlog/task-file.ts";
import { listSome, plural } from "../../common/format.ts";
import { CONFIG_FILE, type Config } from "../../config/config.ts";
import { taskFiles } from "../../daemon/tasks/sources.ts";
import { type Checkout, settingOf } from "../../lanes/git/checkout.ts";
import { Git } from "../../lanes/git/git.ts";
import { type CheckResult, warning } from "./check-result.ts";
import { submoduleSetupCommand } from "./submodules.ts";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "pre-push"];

/** `base` is the commit that builders start from. `upstream` is the default branch, whose commits reach it too. */
export async function checkUnpushed(
  owner: Git,
  { base, branch, remote }: { base: string; branch: string; remote?: string },
  upstream = branch,
): Promise<CheckResult[]> {
  const merged = remote ? `refs/remotes/${remote}/${upstream}` : `refs/heads/${upstream}`;
  const count = Number(await owner.text(["rev-list", "--count", "--ignore-missing", "HEAD", `^${base}`, `^${merged}`]));
  if (count === 0) return [];
  const detail = `Builders will not see ${plural(count, "commit")} of yours that ${branch}${remote ? ` of ${remote}` : ""} lacks`;
  return [
    warning("checkout", detail, `If tasks depend on that, ${remote ? "push first, or " : ""}run: nightmill land`),
  ];
}

/** Where a worktree or a landing will differ from what the owner is used to. */
export async function checkCheckout(checkout: Checkout, config: Config): Promise<CheckResult[]> {
  // Without this setting, `status` rewrites the owner's index.
  const options = { env: { GIT_OPTIONAL_LOCKS: "0" } };
  const owner = new Git(checkout.folder);
  const [changes, entries, hooksPath] = await Promise.all([
    owner.fields(["status", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules"], options),
    owner.fields(["ls-files", "-z", "--stage"]),
    owner.text(["rev-parse", "--git-path", "hooks"]),
  ]);
  const results: CheckResult[] = [];
  const warnAbout = (topic: string, names: string[], detail: string, fix: string) => {
    if (names.length > 0) results.push(warning(topic, `${detail}: ${listSome(names)}`, fix));
  };

  const readInPlace = [CONFIG_FILE, ...taskFiles(config)];
  const changed = changes.map((entry) => entry.slice(3)).filter((path) => !isAmongTaskFiles(path, readInPlace));
  warnAbout(
    "checkout",
    changed,
    "Builders will not see uncommitted changes",
    "If tasks depend on them, commit and push.",
  );

  const submodules = entries.flatMap((entry) => /^160000 .*?\t(.+)/s.exec(entry)?.[1] ?? []);
  const [detail, fix] = config.setup?.includes("git submodule")
    ? ["An edit inside a submodule never lands", "Write no task that needs one."]
    : [
        "Submodules are empty folders for builders and gates, and an edit there never lands",
        `If a gate needs them and they are public, start \`setup\` with: ${submoduleSetupCommand(submodules)}`,
      ];
  warnAbout("repository", submodules, detail, fix);

  const buildArtifacts =
    entries.some((entry) => entry.endsWith(".py")) && !config.keep.includes("__pycache__") ? ["__pycache__"] : [];
  const unignored = await Promise.all(
    buildArtifacts.map(async (path) => ((await isIgnored(owner, path)) ? [] : [path])),
  );
  const ignoreFix = "Add that to .gitignore on the branch, or to .git/info/exclude.";
  warnAbout("repository", unignored.flat(), "A builder's test run could land what git does not ignore", ignoreFix);

  // Husky puts a stub of every hook in `_`, and the real ones above it.
  const stubs = resolve(checkout.folder, hooksPath);
  const folder = basename(stubs) === "_" ? dirname(stubs) : stubs;
  const hooks = COMMIT_HOOKS.filter((name) => existsSync(resolve(folder, name)));
  warnAbout("hooks", hooks, "Landing does not run your git hooks", "Name what they check under `gates`.");

  if (!settingOf(checkout.settings, "user.email") && !process.env.GIT_COMMITTER_EMAIL) {
    const fix = "Set user.name and user.email with `git config`.";
    results.push(warning("checkout", "Commits will be by nightmill@localhost, as git has no address for you", fix));
  }
  return results;
}

async function isIgnored(owner: Git, path: string): Promise<boolean> {
  const args = ["check-ignore", "--no-index", "--", path, `${path.replace(/\/$/, "")}/x.pyc`];
  return (await owner.run(args, { okExitCodes: [1, 128] })).code === 0;
}
