import { posix } from "node:path";
import picomatch from "picomatch";
import { MODES } from "../../../lanes/git/objects.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { fieldsOf, jsonFields, yamlFields } from "../protection/sections.ts";
import type { Tracer } from "./tracer.ts";

const GLOBSTAR_DEPTH = 3;

const strings = (value: unknown): string[] =>
  Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];

const LISTS: Record<string, (text: string) => string[]> = {
  "package.json": (text) => {
    const { workspaces } = jsonFields(text);
    return strings(fieldsOf(workspaces).packages ?? workspaces);
  },
  "pnpm-workspace.yaml": (text) => strings(yamlFields(text).packages),
};

/** The workspace folders `chosen` by name or path, or else all. Protects the list, which a change may only add to. */
export async function findWorkspaces(tracer: Tracer, root: string, chosen: string[] = []): Promise<string[]> {
  const folders: string[] = [];
  for (const [file, listOf] of Object.entries(LISTS)) {
    const path = posix.join(root, file);
    const globs = listOf((await tracer.tree.text(path)) ?? "");
    if (globs.length === 0) continue;
    const read = (text: string) => new Set(listOf(text).filter((glob) => globs.includes(glob) || glob.startsWith("!")));
    tracer.protect(path, { name: "the list of workspaces", read });
    for (const glob of globs.filter((one) => !one.startsWith("!"))) {
      folders.push(...(await findPackages(tracer.tree, root, posix.normalize(glob).split("/").filter(Boolean))));
    }
  }
  const matching: string[] = [];
  for (const folder of chosen.length > 0 ? folders : []) {
    const { name } = jsonFields((await tracer.tree.text(posix.join(folder, "package.json"))) ?? "");
    if (chosen.some((one) => one === name || posix.join(root, one) === folder)) matching.push(folder);
  }
  // A filter that is not a plain name or path may select any of them.
  return matching.length > 0 && matching.length === chosen.length ? matching : folders;
}

async function findPackages(tree: Tree, folder: string, [segment, ...rest]: string[], depth = 0): Promise<string[]> {
  const entries = await tree.entries(folder);
  if (segment === undefined) return entries.has("package.json") ? [folder] : [];
  const deep = segment === "**";
  const found = deep || segment === "." ? await findPackages(tree, folder, rest) : [];
  const matches = picomatch(segment);
  for (const { name, mode } of depth < GLOBSTAR_DEPTH ? entries.values() : []) {
    if (mode !== MODES.folder || name === "node_modules" || !matches(name)) continue;
    found.push(
      ...(await findPackages(tree, posix.join(folder, name), deep ? [segment, ...rest] : rest, deep ? depth + 1 : 0)),
    );
  }
  return found;
}
