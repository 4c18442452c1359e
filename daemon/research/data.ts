import { existsSync } from "node:fs";
import { relative } from "node:path";
import { UserError } from "../../common/errors.ts";
import { CONFIG_FILE, type Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { isTracked, literalPattern } from "../../lanes/git/untracked.ts";
import { contains, realPathIfCreated } from "../../lanes/sandbox/mount-rules.ts";
import { resolveConfigPath } from "../../lanes/sandbox/policy.ts";

/** Refuses outcome data that the sandbox could not keep from a builder. */
export async function checkDataIsHidden(
  { config, paths, clone }: { config: Config; paths: Paths; clone: Clone },
  head: string | undefined,
): Promise<void> {
  const real = (path: string) => realPathIfCreated(resolveConfigPath(paths, path));
  for (const name of config.research.data) {
    const refuse = (why: string) => new UserError(`${CONFIG_FILE}: research.data names ${name}, ${why}`);
    const path = resolveConfigPath(paths, name);
    const data = real(name);
    if (!existsSync(path)) throw refuse("which does not exist. Create it, or remove the entry.");
    if (contains(data, paths.checkout)) throw refuse("which holds the repository. Name the data's own folder.");
    const copied = config.copy.find((other) => contains(data, real(other)) || contains(real(other), data));
    if (copied) throw refuse(`but \`copy\` puts ${copied} in every worktree. Remove it from \`copy\`.`);
    const shared = config.sandbox !== "off" && config.sandbox.writable.find((other) => contains(data, real(other)));
    if (shared) throw refuse(`but \`sandbox.writable\` opens ${shared} to every builder. Remove it there.`);

    const inside = [...new Set([path, data])].filter((one) => contains(paths.checkout, one));
    for (const own of inside.map((one) => relative(paths.checkout, one))) {
      const indexed = await isTracked(paths.checkout, own);
      if (indexed || (head && (await clone.objects.info(`${head}:${own}`))))
        throw refuse("which git tracks, so every builder could read it. Keep outcome data out of git.");
      // The owner's own `nightmill check` gates the checkout's untracked files too.
      clone.ignore([literalPattern(own)]);
    }
  }
}
