import { devNull } from "node:os";
import { join, posix } from "node:path";
import { withEmptyFolder } from "../../common/empty-folder.ts";
import { ancestorsOf } from "../../common/relative-paths.ts";
import type { Git } from "./git.ts";
import { MODES, type Objects } from "./objects.ts";

export const ATTRIBUTES_FILE = ".gitattributes";

const SETTINGS = [`core.attributesFile=${devNull}`, "core.splitIndex=false", "core.fsmonitor=false"];

/**
 * By path, what the `.gitattributes` files of one commit say: `set`, `unset` or a value. An attribute that is not
 * specified is absent.
 */
export async function readAttributes(
  { git, objects }: { git: Git; objects: Objects },
  commit: string,
  paths: string[],
  names: string[],
): Promise<Map<string, Record<string, string>>> {
  const attributes = new Map<string, Record<string, string>>();
  let entries = "";
  for (const folder of new Set(["", ...paths.flatMap(ancestorsOf)])) {
    const file = posix.join(folder, ATTRIBUTES_FILE);
    const info = await objects.info(`${commit}:${file}`);
    if (info?.type === "blob") entries += `${MODES.file} ${info.oid}\t${file}\0`;
  }
  if (!entries || paths.length === 0) return attributes;
  // Before git 2.40, `check-attr` can read a commit's attributes only from an index.
  return withEmptyFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index"), GIT_ATTR_NOSYSTEM: "1" };
    const flags = SETTINGS.flatMap((setting) => ["-c", setting]);
    await git.run([...flags, "update-index", "-z", "--index-info"], { env, input: entries });
    const input = paths.map((path) => `${path}\0`).join("");
    const fields = await git.fields([...flags, "check-attr", "--cached", "--stdin", "-z", ...names], { env, input });
    for (let at = 0; at < fields.length; at += 3) {
      const [path = "", name = "", value = ""] = fields.slice(at, at + 3);
      if (value !== "unspecified") attributes.set(path, { ...attributes.get(path), [name]: value });
    }
    return attributes;
  });
}
