import { mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join, posix } from "node:path";
import type { FileChange } from "../../lanes/git/objects.ts";
import { folderOf, Tree } from "../../lanes/git/tree.ts";
import { isNamedAsLockfile } from "./lockfiles/read.ts";
import type { ReviewRequest } from "./request.ts";

const ATTRIBUTES_FILE = ".gitattributes";

/** The changed files that count as generated. Only the base has a say, since the builder wrote the rest. */
export async function findGenerated(request: ReviewRequest, changes: FileChange[]): Promise<Set<string>> {
  const sources = changes.filter(({ path }) => !isNamedAsLockfile(path));
  const paths = sources.map(({ path }) => path);
  if (!(await hasAttributes(request, paths))) return new Set();
  const marked = await findMarked(request, paths);
  // With nothing else changed, there is nothing that they could have been generated from.
  if (marked.size === changes.length) return new Set();
  const wanted = new Set(
    request.reasons.flatMap(({ kind, critical, path }) => (critical || kind !== "zone" ? path : [])),
  );
  // To put a new file where a pattern matches it would be to call it generated.
  const generated = sources.filter(({ path, before }) => before && marked.has(path) && !wanted.has(path));
  return new Set(generated.map(({ path }) => path).filter((path) => posix.basename(path) !== ATTRIBUTES_FILE));
}

async function hasAttributes({ objects, base }: ReviewRequest, paths: string[]): Promise<boolean> {
  const tree = new Tree(objects, base);
  const folders = new Set(paths.map(folderOf));
  // A set's loop also visits what is added during it, which walks up to the top.
  for (const folder of folders) {
    if ((await tree.entries(folder)).has(ATTRIBUTES_FILE)) return true;
    folders.add(folderOf(folder));
  }
  return false;
}

async function findMarked({ git, base }: ReviewRequest, paths: string[]): Promise<Set<string>> {
  // Before git 2.40, `check-attr` can read a commit's attributes only from an index.
  const folder = await mkdtemp(join(tmpdir(), "nightmill-attributes-"));
  try {
    const env = { GIT_INDEX_FILE: join(folder, "index"), GIT_ATTR_NOSYSTEM: "1" };
    const settings = [`core.attributesFile=${devNull}`, "core.splitIndex=false", "core.fsmonitor=false"];
    const flags = settings.flatMap((setting) => ["-c", setting]);
    await git.run([...flags, "read-tree", base], { env });
    const names = ["linguist-generated", "diff", "binary"];
    const input = paths.map((path) => `${path}\0`).join("");
    const fields = await git.fields([...flags, "check-attr", "--cached", "--stdin", "-z", ...names], { env, input });
    return new Set(
      paths.filter((_, at) => {
        const [generated, diff, binary] = names.map((_, column) => fields[(at * names.length + column) * 3 + 2]);
        // `binary` implies `-diff`, but is set for line endings too, and any builder may add it.
        if (generated === "unspecified") return diff === "unset" && binary !== "set";
        return generated === "set" || generated === "true";
      }),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
