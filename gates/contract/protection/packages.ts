import { ancestorsOf } from "../../../common/relative-paths.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { builtInKind } from "./built-in.ts";

const MANIFEST =
  /^(package\.json|deno\.jsonc?|pyproject\.toml|setup\.(py|cfg)|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|composer\.json|.*\.(gemspec|csproj))$/;

/**
 * The package that a path comes or goes with: a folder with a manifest that is new as a whole, or a folder that is
 * removed as a whole and held more than protected files. What is in such a folder judges no other code.
 */
export async function findNewOrRemovedPackage(path: string, before: Tree, after: Tree): Promise<string | undefined> {
  for (const folder of ancestorsOf(path)) {
    const old = [...(await before.entries(folder)).keys()];
    const now = [...(await after.entries(folder)).keys()];
    if (old.length === 0 && now.some((name) => MANIFEST.test(name))) return `the new package ${folder}`;
    if (!(await after.entry(folder)) && old.some((name) => !builtInKind(`${folder}/${name}`)))
      return `the removed folder ${folder}`;
  }
  return undefined;
}
