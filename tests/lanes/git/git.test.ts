import { expect, test } from "vitest";
import { Git } from "../../../lanes/git/git.ts";
import { porcelain } from "../../../lanes/git/porcelain.ts";
import { commitFiles } from "../../support/scratch.ts";
import { createRepository } from "./support.ts";

test("a git command that fails without error output rejects, through Git and through simple-git", async () => {
  const { folder, first } = createRepository();
  const args = ["merge-base", "--is-ancestor", commitFiles(folder, { c: "2" }), first];
  await expect(porcelain(folder).raw(args)).rejects.toThrow("exited with 1");
  await expect(new Git(folder).run(args)).rejects.toThrow("exit 1");
});
