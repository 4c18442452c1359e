import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Git } from "../../lanes/git/git.ts";
import { Objects } from "../../lanes/git/objects.ts";
import { porcelain } from "../../lanes/git/porcelain.ts";
import { commitFiles, git, scratchFolder } from "../support/scratch.ts";

function repository() {
  const folder = scratchFolder();
  git(folder, "init");
  const objects = new Objects(new Git(join(folder, ".git")));
  onTestFinished(() => objects.close());
  return { folder, objects, first: commitFiles(folder, { "a/b": "1" }) };
}

test("a git that fails and says nothing has failed, by either route", async () => {
  const { folder, first } = repository();
  const args = ["merge-base", "--is-ancestor", commitFiles(folder, { c: "2" }), first];
  await expect(porcelain(folder).raw(args)).rejects.toThrow("exited with 1");
  await expect(new Git(folder).run(args)).rejects.toThrow("exit 1");
});

test("a request that ends a long-running git fails, and the next one is answered", async () => {
  const { folder, objects, first } = repository();
  await expect(objects.setRef("refs/kept", "1".repeat(40))).rejects.toThrow("update-ref");
  await objects.setRef("refs/kept", first);
  expect(git(folder, "rev-parse", "refs/kept")).toBe(first);
});

test("replacing one file keeps its neighbours' names, whatever bytes they hold", async () => {
  const { folder, objects } = repository();
  writeFileSync(Buffer.from(`${folder}/a/\xff`, "latin1"), "");
  const before = commitFiles(folder, { "a/end of diff\n": "", "a/é": "" });
  const tree = await objects.withFile(await objects.treeOf(before), "a/é", await objects.write("blob", "new"));
  expect((await objects.changes(before, tree)).map(({ path }) => path)).toEqual(["a/é"]);
  expect(String(await objects.read(`${tree}:a/é`))).toBe("new");
});
