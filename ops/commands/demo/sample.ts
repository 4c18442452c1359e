import { cpSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "shell-quote";
import { stringify } from "yaml";
import { UserError } from "../../../common/errors.ts";
import { packageFile } from "../../../common/package-files.ts";
import { CONFIG_FILE } from "../../../config/config.ts";
import { findPaths, type Paths } from "../../../config/paths.ts";
import { porcelain } from "../../../lanes/git/porcelain.ts";
import { keepUntracked } from "../../../lanes/git/untracked.ts";
import { openSandbox } from "../../../lanes/sandbox/sandbox.ts";

/** Creates the sample project, its bare remote and its state in a temp folder. */
export async function createSample(): Promise<{ paths: Paths; noSandboxReason?: string }> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nightmill-demo-")));
  const checkout = join(root, "shop");
  const remote = join(root, "remote.git");
  const scripts = join(root, "scripts");
  cpSync(packageFile("examples/demo/shop"), checkout, { recursive: true });
  for (const script of ["builder.mjs", "reviewer.mjs"])
    cpSync(packageFile(`examples/demo/${script}`), join(scripts, script));
  mkdirSync(remote);
  await porcelain(remote).init(true, ["--initial-branch=main"]);
  const git = porcelain(checkout);
  await git.init(["--initial-branch=main"]);
  // The demo must not use the user's own signing key or hooks.
  await git.addConfig("user.name", "Nightmill demo").addConfig("user.email", "demo@localhost");
  writeFileSync(join(checkout, ".git", "config"), `[commit]\ngpgsign = false\n[core]\nhooksPath = .git/no-hooks\n`, {
    flag: "a",
  });
  await git.add(".").commit("Start the shop").addRemote("origin", remote).push(["--set-upstream", "origin", "main"]);

  process.env.NIGHTMILL_HOME = join(root, "state");
  const paths = findPaths(checkout);
  const noSandboxReason = await openSandbox({
    settings: { writable: [], hide: [], env: [], ports: [] },
    paths,
    runtimeFolder: paths.home,
  }).then(
    () => undefined,
    (error) => (error instanceof UserError ? error.message : Promise.reject(error)),
  );
  const scripted = (script: string, vendor: string) => ({
    command: quote([process.execPath, join(scripts, script)]),
    vendor,
  });
  const config = {
    lanes: 2,
    agents: { builder: scripted("builder.mjs", "script-a"), reviewer: scripted("reviewer.mjs", "script-b") },
    gates: { test: "npm test" },
    review: { reviewers: ["reviewer"], zones: ["src/refunds.js"] },
    ...(noSandboxReason && { sandbox: "off" }),
  };
  writeFileSync(join(checkout, CONFIG_FILE), stringify(config));
  cpSync(packageFile("examples/demo/BACKLOG.md"), join(checkout, "BACKLOG.md"));
  keepUntracked(join(checkout, ".git"), "BACKLOG.md");
  return { paths, noSandboxReason };
}
