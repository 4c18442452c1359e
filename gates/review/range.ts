import { UserError } from "../../common/errors.ts";
import type { Config } from "../../config/config.ts";
import type { Git } from "../../lanes/git/git.ts";
import type { Work } from "../../ledger/events/task.ts";

const USAGE_HINT = "Give a range such as main..HEAD, or one revision for everything since it.";

/** Resolves the range of `nightmill review` to a commit and its merge base. It only reads the repository. */
export async function resolveRange(git: Git, config: Config, range?: string): Promise<Work & { name: string }> {
  const findCommit = async (name: string): Promise<string> =>
    git.text(["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`], { okExitCodes: [1, 128] });
  const requireCommit = async (name: string): Promise<string> => {
    const commit = await findCommit(name);
    if (!/^[\da-f]+$/.test(commit)) throw new UserError(`"${name}" is not a commit in this repository. ${USAGE_HINT}`);
    return commit;
  };
  const resolveBetween = async (from: string, to: string): Promise<Work & { name: string }> => {
    const commit = await requireCommit(to);
    const base = await git.text(["merge-base", await requireCommit(from), commit], { okExitCodes: [1] });
    if (!base) throw new UserError(`${from} and ${to} share no history. ${USAGE_HINT}`);
    return { base, commit, name: `${from}..${to}` };
  };

  if (range !== undefined) {
    const [from, to, ...more] = range.split(/\.{2,3}/);
    if (more.length > 0) throw new UserError(`"${range}" has more than two ends. ${USAGE_HINT}`);
    const work = await resolveBetween(from || "HEAD", to || "HEAD");
    if (work.base === work.commit) throw new UserError(`${work.name} contains no commits. ${USAGE_HINT}`);
    return work;
  }
  const unpushed = (await findCommit("@{upstream}")) && (await resolveBetween("@{upstream}", "HEAD"));
  if (unpushed && unpushed.base !== unpushed.commit) return unpushed;
  const remotes = (await git.text(["remote"])).split("\n");
  const remote = config.remote ?? ((remotes.length === 1 && remotes[0]) || "origin");
  const branches = [...(config.branch ? [config.branch] : []), "HEAD", "main", "master"];
  for (const name of branches.flatMap((branch) => [`${remote}/${branch}`, branch])) {
    if (name !== "HEAD" && (await findCommit(name))) return resolveBetween(name, "HEAD");
  }
  if (unpushed) return unpushed;
  throw new UserError(`This branch has no upstream, and there is no default branch to compare it with. ${USAGE_HINT}`);
}
