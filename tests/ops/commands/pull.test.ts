import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";

const TICKED = "- [x] Do a id:a\n";

/** The branch has ticked `a` and added `theirs`. */
function behind(files = {}) {
  const site = night({ backlog: linesFor("a"), tracked: true });
  site.pushElsewhere({ "BACKLOG.md": TICKED + linesFor("theirs"), ...files });
  return site;
}

test.each(["false", "true"])("commits and edits are merged by line (pull.rebase: %s)", async (rebase) => {
  const site = behind();
  git(site.checkout, "config", "pull.rebase", rebase);
  commitFiles(site.checkout, { "BACKLOG.md": linesFor("a", "one") });
  commitFiles(site.checkout, { "BACKLOG.md": linesFor("a", "one", "two") });
  site.setBacklog(linesFor("a", "one", "two", "typed"));
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect(site.read("BACKLOG.md")).toBe(TICKED + linesFor("theirs", "one", "two", "typed"));
  expect(git(site.checkout, "status", "--porcelain")).toBe(" M BACKLOG.md");
  expect(git(site.checkout, "rev-list", "--count", "--merges", "HEAD")).toBe(rebase === "true" ? "0" : "1");
});

test("if git refuses because of another file, nothing changes", async () => {
  const site = behind({ "README.md": "Theirs\n" });
  writeFiles(site.checkout, { "README.md": "Mine\n", "BACKLOG.md": linesFor("a", "typed") });
  expect(await site.cli("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("README.md") });
  expect([site.read("README.md"), site.read("BACKLOG.md")]).toEqual(["Mine\n", linesFor("a", "typed")]);
});

test("a conflict in another file is left to the owner, and the edits come back afterwards", async () => {
  const site = behind({ "README.md": "Theirs\n" });
  commitFiles(site.checkout, { "README.md": "Mine\n" });
  site.setBacklog(linesFor("a", "typed"));
  expect(await site.cli("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("conflicts in README.md") });
  commitFiles(site.checkout, { "README.md": "Both\n" });
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect(site.read("BACKLOG.md")).toBe(TICKED + linesFor("theirs", "typed"));
});

test("a pull that is killed loses nothing, and the other commands say how to finish it", async () => {
  const site = behind();
  site.setBacklog(linesFor("a", "typed"));
  writeFiles(site.checkout, { ".git/hooks/post-merge": `#!/bin/sh\nkill -9 $(cat ${site.marks}/pid)\n` });
  const { child, ended } = site.spawn("pull");
  site.setMark("pid", String(child.pid));
  expect((await ended).code).toBeNull();
  expect((await site.cli("backlog")).output).toContain("`nightmill pull` has set your edits aside");
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect(site.read("BACKLOG.md")).toBe(TICKED + linesFor("theirs", "typed"));
});

test("the conflict that `git pull --autostash` leaves is resolved, with what was typed since", async () => {
  const site = behind();
  site.setBacklog(linesFor("a", "typed"));
  git(site.checkout, "pull", "--ff-only", "--autostash");
  site.setBacklog(site.read("BACKLOG.md") + linesFor("since"));
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect(site.read("BACKLOG.md")).toBe(TICKED + linesFor("theirs", "typed", "since"));
});

test("two edits of one line are both kept, between markers", async () => {
  const site = behind({ "BACKLOG.md": linesFor("a p:1") });
  site.setBacklog(linesFor("a p:2"));
  expect(await site.cli("pull")).toMatchObject({ code: 1, stderr: expect.stringContaining("BACKLOG.md") });
  expect(site.read("BACKLOG.md")).toMatch(/^<<<<<<<.*p:2\n=======\n.*p:1\n>>>>>>>/s);
});

test("an ignored backlog is not overwritten when the branch begins to track one", async () => {
  const site = night({ backlog: linesFor("mine") });
  site.pushElsewhere({ "BACKLOG.md": linesFor("theirs") });
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect(site.read("BACKLOG.md")).toBe(linesFor("theirs", "mine"));
});

test("with no remote, it takes in the branch that work lands on", async () => {
  const site = night({ backlog: linesFor("a"), tracked: true, remote: false });
  await site.run();
  site.setBacklog(linesFor("a", "typed"));
  expect(await site.cli("pull")).toMatchObject({ code: 0 });
  expect([site.read("a.txt"), site.read("BACKLOG.md")]).toEqual(["a\n", TICKED + linesFor("typed")]);
});
