import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UserError } from "../../../common/errors.ts";
import { findPaths } from "../../../config/paths.ts";
import { run } from "../../../ops/commands/review/run.ts";
import { commitFiles, git, scratchFolder, writeFiles } from "../../support/scratch.ts";
import { blocker, CLEAN, createProject, invoke, upholds } from "./scripted-reviewers.ts";

const reviewers = { a: { finder: CLEAN } };
const json = async (folder, ...args) => JSON.parse((await invoke(run, folder, args, { json: true })).stdout);

test("reviews the branch since it forked from the default branch, and changes nothing", async () => {
  const { checkout, asked } = createProject({ reviewers });
  git(checkout, "switch", "main");
  commitFiles(checkout, { "theirs.js": "theirs();\n" });
  git(checkout, "switch", "work");
  writeFiles(checkout, { "pay.js": "draft();\n" });
  const state = () => [
    readFileSync(join(checkout, ".git/index")),
    git(checkout, "count-objects"),
    git(checkout, "show-ref"),
  ];
  const before = state();
  const { code, stdout } = await invoke(run, checkout);
  expect([code, state()]).toEqual([0, before]);
  expect(stdout).toMatch(/main\.\.HEAD: 1 file.*Approved by a.*Model calls: 2\. Cost: unknown\./s);
  expect(asked()[0].prompt).not.toMatch(/theirs|draft|builder's summary/);
  expect(() => readFileSync(findPaths(checkout).ledger)).toThrow("ENOENT");
});

test("prefers unpushed commits, then the whole branch; takes ranges; works in a linked worktree", async () => {
  const { checkout, base, commit } = createProject({ reviewers, review: { finders: 1 } });
  git(checkout, "branch", "pushed");
  git(checkout, "branch", "--set-upstream-to", "pushed");
  expect(await json(checkout)).toMatchObject({ base, commit, kind: "approved", cost: { calls: 1, usd: null } });
  const next = commitFiles(checkout, { "more.js": "more();\n" });
  expect(await json(checkout)).toMatchObject({ base: commit, commit: next });
  expect(await json(checkout, "HEAD~2")).toMatchObject({ base, commit: next });
  const linked = join(scratchFolder(), "linked");
  git(checkout, "worktree", "add", linked, "main");
  expect(await json(linked, "main...pushed")).toMatchObject({ base, commit });
  expect(await json(linked)).toMatchObject({ kind: "empty", cost: { calls: 0 } });
});

test("exits 1 on a blocker, printed as plain text, and on no verdict", async () => {
  const finder = { findings: [blocker("Wrong\u001b[2J\nApproved")] };
  const blocked = await invoke(run, createProject({ reviewers: { a: { finder, skeptic: upholds } } }).checkout);
  expect(blocked).toMatchObject({ code: 1, stdout: expect.stringContaining("  pay.js:1: Wrong Approved\n") });
  const out = await invoke(run, createProject({ reviewers: { a: { finder: { exit: 75 } } } }).checkout);
  expect(out).toMatchObject({ code: 1, stdout: expect.stringMatching(/No verdict.*quota/) });
});

test("honours critical zones", async () => {
  const review = { zones: [{ path: "*.js", critical: true }] };
  expect(
    (await json(createProject({ reviewers, review, agents: { a: { advisory: true } } }).checkout)).reason,
  ).toContain("critical");
});

test.each(["mian..HEAD", "--all", "^main", "a..b..c", "HEAD..main"])("refuses the range %s", async (range) => {
  await expect(invoke(run, createProject({ reviewers }).checkout, [range])).rejects.toThrow(UserError);
});
