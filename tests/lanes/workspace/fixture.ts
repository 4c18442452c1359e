import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { parseConfig } from "../../../config/load.ts";
import { readCheckout } from "../../../lanes/git/checkout.ts";
import { Clone } from "../../../lanes/git/clone.ts";
import { openSandbox } from "../../../lanes/sandbox/sandbox.ts";
import { WorkspacePool } from "../../../lanes/workspace/pool.ts";
import { recipeOf } from "../../../lanes/workspace/workspace.ts";
import { newFactory } from "../../../ledger/records/factory.ts";
import { commitFiles, git, scratchFolder } from "../../support/scratch.ts";

/** A pool of real worktrees, for two commits that differ in the file `schema`. */
export async function openPool(settings) {
  const [checkout, state] = [scratchFolder(), scratchFolder()];
  const paths = { checkout, state, trees: join(state, "trees"), logs: join(state, "logs") };
  for (const folder of [paths.trees, paths.logs]) mkdirSync(folder);
  git(checkout, "init");
  const commits = ["1", "2"].map((schema) => commitFiles(checkout, { ".gitignore": "client\ndeps", schema }));
  const clone = await Clone.open(join(state, "clone.git"), await readCheckout(checkout));
  await clone.git.run(["fetch", checkout, "HEAD"]);
  const sandbox = await openSandbox({ settings: "off", paths, runtimeFolder: state });
  const pool = new WorkspacePool(clone, paths, () => sandbox);
  onTestFinished(() => clone.objects.close());

  const recipe = recipeOf(parseConfig(`${settings}\ngates: { test: exit 0 }`), newFactory());
  const setups = [];
  const lease = (commit, use = async () => {}, purpose = "gate") => {
    const request = { spec: { commit, base: commit, recipe }, signal: new AbortController().signal };
    return pool.withClean(purpose, { ...request, onSetup: (setup) => setups.push(setup) }, use);
  };
  return { commits, setups, lease };
}
