import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Git } from "../../../lanes/git/git.ts";
import { Objects } from "../../../lanes/git/objects.ts";
import { commitFiles, git, scratchFolder } from "../../support/scratch.ts";

export function createRepository() {
  const folder = scratchFolder();
  git(folder, "init");
  const objects = new Objects(new Git(join(folder, ".git")));
  onTestFinished(() => objects.close());
  return { folder, objects, first: commitFiles(folder, { "a/b": "1" }) };
}
