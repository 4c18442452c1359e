import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Git } from "../../../lanes/git/git.ts";
import { mergeDisjoint, replaceFileInTree } from "../../../lanes/git/tree-edits.ts";
import { commitFiles } from "../../support/scratch.ts";
import { createRepository } from "./support.ts";

test("replacing one file keeps its neighbours' names, whatever bytes they hold", async () => {
  const { folder, objects } = createRepository();
  writeFileSync(Buffer.from(`${folder}/a/\xff`, "latin1"), "");
  const before = commitFiles(folder, { "a/end of diff\n": "", "a/é": "" });
  const tree = await replaceFileInTree(
    objects,
    await objects.treeOf(before),
    "a/é",
    await objects.write("blob", "new"),
  );
  expect((await objects.changes(before, tree)).map(({ path }) => path)).toEqual(["a/é"]);
  expect(String(await objects.read(`${tree}:a/é`))).toBe("new");
});

test("mergeDisjoint gives the same tree as git's merge", async () => {
  const { folder, objects } = createRepository();
  const plumbing = new Git(join(folder, ".git"), [
    ["user.name", "Owner"],
    ["user.email", "owner@example.com"],
  ]);
  // Few names and few contents, so that renames, and files that become folders, are common.
  const path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const file = fc.record({ mode: fc.constantFrom("100644", "100755", "120000"), text: fc.constantFrom("1", "2", "3") });
  const files = fc.array(fc.tuple(path, file), { minLength: 2, maxLength: 8 });
  const change = fc.record({ added: fc.array(fc.tuple(path, file), { maxLength: 2 }), removed: fc.nat(8) });
  const treeOf = async (entries) => {
    const listing = new Map();
    for (const [path, { mode, text }] of entries) {
      const [name] = path.split("/");
      const inside = entries.flatMap(([other, file]) => (other.startsWith(`${name}/`) ? [[other.slice(2), file]] : []));
      const isFile = name === path;
      listing.set(
        name,
        isFile ? { mode, oid: await objects.write("blob", text) } : { mode: "40000", oid: await treeOf(inside) },
      );
    }
    return objects.writeTree(listing);
  };
  const commitOf = (tree, ...parents) =>
    plumbing.text(["commit-tree", tree, "-m", "x", ...parents.flatMap((id) => ["-p", id])]);
  let merges = 0;
  const agrees = fc.asyncProperty(files, change, change, async (start, ...changes) => {
    const sides = changes.map(({ added, removed }) => [...start.toSpliced(removed, 1), ...added]);
    const [base, ours, theirs] = await Promise.all([start, ...sides].map(treeOf));
    const merged = await mergeDisjoint(objects, base, ours, theirs);
    if (!merged) return;
    merges += Number(merged !== ours && merged !== theirs);
    const root = await commitOf(base);
    const merge = ["merge-tree", "--write-tree", await commitOf(ours, root), await commitOf(theirs, root)];
    expect(merged).toBe(await plumbing.text(merge));
  });
  await fc.assert(agrees, { seed: 1, numRuns: 150 });
  expect(merges).toBeGreaterThan(20);
});
