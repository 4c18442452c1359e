import type { Project } from "./project.ts";

const RISKY_FOLDER = /^(.*?\/)??(migrations?|migrate|alembic|auth|authentication|payments?|billing|terraform)(?=\/)/i;
const NOT_THE_PRODUCT = /(^|\/)(tests?|__tests__|spec|fixtures|testdata|docs?|examples?|vendor|node_modules)\//;
/** Past this many folders of one name, one glob stands for them all. */
const LISTED_MAX = 2;

/** Globs of the folders where a green test proves the least, and a mistake costs the most. */
export function findZones({ files }: Project): string[] {
  const byName = new Map<string, Set<string>>();
  for (const file of files) {
    const [folder, , name] = RISKY_FOLDER.exec(file) ?? [];
    if (folder && name && !NOT_THE_PRODUCT.test(folder)) byName.set(name, (byName.get(name) ?? new Set()).add(folder));
  }
  return [...byName].flatMap(([name, folders]) => {
    const isListable = folders.size <= LISTED_MAX && [...folders].every((folder) => /^[\w./ -]+$/.test(folder));
    return isListable ? [...folders].map((folder) => `${folder}/**`) : [`**/${name}/**`];
  });
}
