import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { submoduleSetupCommand } from "../../../ops/health/submodules.ts";
import { linesFor, night } from "../../support/night.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";
import { doctor, onPath } from "../support/commands.ts";

const backlog = linesFor("a");

/** `doctor` finds no problem in this checkout, and a night lands the task. */
async function expectNight(site, folder, branch = "main") {
  writeFiles(folder, { "BACKLOG.md": backlog });
  expect((await doctor(site, "-C", folder)).checks.filter(({ status }) => status === "problem")).toEqual([]);
  expect((await site.cli("-C", folder, "run", "--until-idle")).code).toBe(0);
  expect(site.landed(branch)).toEqual(["a"]);
}

test("a shallow clone", async () => {
  const site = night();
  site.pushElsewhere({ "second.txt": "" });
  git(site.root, "clone", "--depth=1", pathToFileURL(site.remote).href, "shallow");
  await expectNight(site, join(site.root, "shallow"));
});

test("a default branch called trunk, on a remote not called origin", async () => {
  const site = night();
  git(site.remote, "branch", "-m", "main", "trunk");
  git(site.checkout, "remote", "rename", "origin", "home");
  await expectNight(site, site.checkout, "trunk");
});

test("a checkout that is a linked worktree", async () => {
  const site = night();
  git(site.checkout, "worktree", "add", "../linked");
  await expectNight(site, join(site.root, "linked"));
});

test("no remote", async () => {
  const site = night({ remote: false });
  await expectNight(site, site.checkout, "nightmill");
});

test("spaces, accents and a colon in the paths", async () => {
  const site = night();
  const folder = join(site.root, "mes projets: été", "café $x");
  mkdirSync(folder, { recursive: true });
  git(folder, "clone", site.remote, ".");
  site.env.NIGHTMILL_HOME = join(site.root, "Données d'application");
  await expectNight(site, folder);
});

test.skipIf(!onPath("ssh-keygen"))(
  "commits are signed with the owner's SSH key, and a locked key is found at once",
  async () => {
    const site = night();
    const key = join(site.root, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    const settings = { "gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true" };
    for (const setting of Object.entries(settings)) git(site.checkout, "config", ...setting);
    await expectNight(site, site.checkout);
    site.setMark("signers", `owner@example.com ${execFileSync("ssh-keygen", ["-y", "-f", key])}`);
    const signers = `gpg.ssh.allowedSignersFile=${join(site.marks, "signers")}`;
    expect(git(site.remote, "-c", signers, "log", "-1", "--format=%G?")).toBe("G");

    execFileSync("ssh-keygen", ["-q", "-p", "-P", "", "-N", "locked now", "-f", key]);
    expect((await doctor(site)).about("repository")).toMatch(/^problem: .*cannot be signed unattended.*ssh-add/);
  },
);

test.each([
  ["art/.gitattributes", "# Pictures\n*.png filter=lfs diff=lfs merge=lfs -text\n", /art\/.gitattributes:2: .*Git LFS/],
  [".gitattributes", "secrets/** filter=git-crypt\n", /.gitattributes:1: .*git-crypt/],
])("a filter in %s that landing cannot serve is refused up front", async (path, text, expected) => {
  const site = night({ backlog, files: { [path]: text } });
  const { code, stderr } = await site.cli("start");
  await site.cli("stop", "--now");
  expect([code, site.calls()]).toEqual([1, []]);
  expect(stderr).toMatch(expected);
});

test("an LFS line in a comment is no reason to refuse", async () => {
  const site = night({ files: { ".gitattributes": "# *.png filter=lfs\n" } });
  await expectNight(site, site.checkout);
});

test("a submodule is empty until setup fetches it, as doctor says", async () => {
  const site = night({ config: { gates: { test: "cat lib/code.txt" } } });
  const library = join(site.root, "library");
  git(site.root, "init", library);
  commitFiles(library, { "code.txt": "" });
  writeFiles(site.home, { ".gitconfig": '[protocol "file"]\nallow = always\n' });
  git(site.checkout, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib");
  commitFiles(site.checkout, {});
  git(site.checkout, "push");
  const { about } = await doctor(site);
  const setup = submoduleSetupCommand(["lib"]);
  expect(about("repository")).toContain(setup);
  expect(about("gates")).toMatch(/^problem/);

  site.setConfig({ setup, gates: { test: "cat lib/code.txt" } });
  await expectNight(site, site.checkout);
  expect(git(site.remote, "diff", "--name-only", "main~", "main")).toBe("a.txt");
});
