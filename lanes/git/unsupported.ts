import { messageOf, UserError } from "../../common/errors.ts";
import type { Clone } from "./clone.ts";

/** These git filters store a file's real content in a way that landing cannot handle. */
const FILTERS = {
  lfs: "Git LFS. Nightmill neither downloads nor uploads LFS objects, so it could land a pointer to nothing, or a big file raw",
  "git-crypt": "git-crypt. Nightmill has no key, so it could land a secret in plain text",
};

/** Throws a UserError if landing on `head` would fail all night, or would damage the repository. */
export async function refuseUnsupported(clone: Clone, head: string): Promise<void> {
  for (const [filter, risk] of Object.entries(FILTERS)) {
    const pattern = `^[[:space:]]*[^#[:space:]].*[[:space:]]filter=${filter}`;
    const search = ["grep", "-n", "-E", "--no-color", pattern, head, "--", ":(glob)**/.gitattributes"];
    const where = /^\w+:(.+?:\d+):/.exec(await clone.git.text(search, { okExitCodes: [1] }))?.[1];
    if (!where) continue;
    throw new UserError(
      `${where}: this repository uses ${risk}.\nRun Nightmill on a repository without such files. If there are none here, remove the \`filter=${filter}\` lines from the branch.`,
    );
  }
  await clone.commit(await clone.objects.treeOf(head), [], "Can this be signed?\n").catch((error) => {
    throw new UserError(
      `commit.gpgsign is set, but a commit cannot be signed unattended: ${messageOf(error).replace(/\s+/g, " ")}\nUnlock the key (ssh-add, gpg-agent) and give user.signingkey as a full path, or run: git config commit.gpgsign false`,
    );
  });
}
