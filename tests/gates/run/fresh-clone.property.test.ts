import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findTracer } from "../../../lanes/process/trace.ts";
import { hasSandbox } from "../../lanes/sandbox/available.ts";
import { night } from "../../support/night.ts";
import { commitFiles, git } from "../../support/scratch.ts";
import {
  BREAKING_CHANGE,
  COMMON_CHANGES,
  EDITS,
  GATES,
  IRRELEVANT_CHANGE,
  projectOf,
  SETUPS,
} from "./project-shapes.ts";

const seed = Number(process.env.SEED ?? 1);
const numRuns = Number(process.env.RUNS ?? 3);

const shapes = fc.record({
  setups: fc.shuffledSubarray(Object.keys(SETUPS), { minLength: 2, maxLength: 4 }),
  gates: fc.shuffledSubarray(Object.keys(GATES), { minLength: 1, maxLength: 3 }),
});

/** After its check a change is dropped, kept for the next one to build on, or landed if it passed. */
const histories = shapes.chain(({ setups, gates }) => {
  const { paths, changes } = projectOf(setups, gates);
  const edit = fc
    .tuple(fc.constantFrom(EDITS.break, ...Object.values(EDITS)), fc.constantFrom(...paths, "docs/notes.txt"))
    .map(([apply, path]) => apply(path));
  const step = fc.record({
    change: fc.oneof(edit, edit, fc.constantFrom(...changes, ...changes, ...COMMON_CHANGES)),
    fate: fc.constantFrom("drop", "drop", "keep", "land"),
  });
  return fc.array(step, { minLength: 8, maxLength: 8 }).map((steps) => ({ setups, gates, steps }));
});

/** Each starts with a change that installs, so that the next one finds a warm worktree. */
const fixedHistory = (setups, gates, ...changes) => ({
  setups,
  gates,
  steps: [IRRELEVANT_CHANGE, ...changes].map((change) => ({ change, fate: "drop" })),
});
const ANOTHER_IRRELEVANT_CHANGE = `${IRRELEVANT_CHANGE}; ${IRRELEVANT_CHANGE}`;

/** Whatever the seed, there is a pass, a failure, a change that `setup` need not run for, and these rare combinations. */
const FIXED_HISTORIES = [
  fixedHistory(
    ["generates from a schema"],
    ["needs CI", "leaves an unignored report"],
    BREAKING_CHANGE,
    EDITS.break("schema.txt"),
    IRRELEVANT_CHANGE,
    "grep -v node_modules .gitignore > next; mv next .gitignore",
  ),
  fixedHistory(
    ["tests for a file through a link", "builds into an unignored folder", "sets a git option"],
    ["asks for git's status", "reads a git option", "leaves a read-only folder"],
    ANOTHER_IRRELEVANT_CHANGE,
    EDITS.edit("profiles/local.txt"),
  ),
  fixedHistory(
    ["edits a tracked file", "removes a tracked file"],
    ["asks for git's status"],
    ANOTHER_IRRELEVANT_CHANGE,
  ),
];

test(`the verdict on each change is that of a fresh clone with a fresh install (seed ${seed})`, {
  timeout: 120_000 * (numRuns + 1),
}, async () => {
  const results = [];
  for (const history of [...FIXED_HISTORIES, ...fc.sample(histories, { seed, numRuns, unbiased: true })])
    results.push(...(await replay(history)));

  expect(results.map(({ verdict }) => verdict)).toEqual(expect.arrayContaining(["passed", "failed"]));
  if (findTracer()) expect(results.filter(({ skippedSetup }) => skippedSetup)).not.toEqual([]);
});

/** Takes one project through its changes with one daemon, up to the first difference. */
async function replay({ setups, gates, steps }) {
  const project = projectOf(setups, gates);
  const sandbox = hasSandbox ? { writable: ["$MARKS"] } : "off";
  const site = night({
    files: project.files,
    config: { sandbox, setup: project.setup, gates: { test: project.gate } },
  });
  shell(site, site.checkout, project.prepare);
  commitFiles(site.checkout, {}, "Add links and ignore rules");
  git(site.checkout, "tag", "v1");
  git(site.checkout, "push", "origin", "main", "v1");

  const daemon = await site.daemon();
  const story = [`setup ${setups.join(", ")}`, `the gate ${gates.join(", ")}`];
  const commit = (change) => {
    story.push(`$ ${change}`);
    shell(site, site.checkout, change);
    return git(site.checkout, "rev-parse", `${commitFiles(site.checkout, {})}^{tree}`);
  };
  const results = [];
  try {
    for (const { change, fate } of steps) {
      let tree = commit(change);
      // Some changes do nothing, such as deleting a file that is not there.
      if (tree === git(site.remote, "rev-parse", "main^{tree}")) tree = commit(IRRELEVANT_CHANGE);

      const expected = gateFreshClone(site, project, tree);
      const setupsBefore = site.mark("setups");
      const { code, output } = await site.cli("check");
      const verdict = code === 0 ? "passed" : /could not run/.test(output) ? "could not run" : "failed";
      // Comparing what the gates saw also finds the differences that happen to leave this verdict alone.
      const actual = { verdict, seen: site.mark(`seen.${tree}`) };
      expect.soft(actual, [...story, output].join("\n")).toEqual(expected);
      results.push({ verdict, skippedSetup: site.mark("setups") === setupsBefore && !output.includes("(cached)") });
      if (actual.verdict !== expected.verdict || actual.seen !== expected.seen) break;

      const lands = fate === "land" && verdict === "passed";
      if (lands) expect.soft(await site.cli("land"), story.join("\n")).toMatchObject({ code: 0 });
      if (fate !== "keep") shell(site, site.checkout, "git fetch && git reset --hard origin/main && git clean -fd");
      story.push(`(${verdict}, ${lands ? "landed" : fate === "keep" ? "kept" : "dropped"})`);
    }
  } finally {
    daemon.child.kill("SIGINT");
    await daemon.ended;
    // Only root could remove the read-only folders as they are.
    shell(site, site.root, "chmod -R u+w .");
  }
  return results;
}

/** What CI would do with the checkout's commit. */
function gateFreshClone(site, { setup, gate }, tree) {
  const marks = mkdtempSync(join(site.root, "ci-"));
  const clone = join(marks, "clone");
  git(marks, "clone", "--no-checkout", site.remote, clone);
  git(clone, "fetch", site.checkout, "HEAD");
  git(clone, "checkout", "--detach", "FETCH_HEAD");
  const passed = [setup, gate].every((command) => shell(site, clone, command, { CI: "true", MARKS: marks }));
  const seen = join(marks, `seen.${tree}`);
  return { verdict: passed ? "passed" : "failed", seen: existsSync(seen) ? readFileSync(seen, "utf8") : "" };
}

const shell = (site, cwd, command, env = {}) =>
  spawnSync("sh", ["-c", command], { cwd, env: { ...site.env, ...env } }).status === 0;
