import { expect, test } from "vitest";
import { LOCKFILES, pinned } from "./lockfile-samples.ts";
import { lines, reviewAndCapture } from "./scripted-reviewers.ts";

const [LOCKFILE, writeLockfile] = LOCKFILES.npm;
const bundle = (word) => lines(300, (n) => `${word}(${n});`);
const MARKED = { ".gitattributes": "dist/** linguist-generated\n", "dist/a.js": bundle("old") };
const REBUILT = { "dist/a.js": `${bundle("fresh")}get("https://elsewhere.example/x");\n` };

test("a lockfile is summarised, and the reviewer is told so", async () => {
  const { prompt } = await reviewAndCapture({
    before: { [`web/${LOCKFILE}`]: writeLockfile([pinned("quiet")]) },
    after: { [`web/${LOCKFILE}`]: writeLockfile([pinned("quiet"), pinned("fresh", "1.0.0\n# The task")]) },
  });
  expect(prompt).toContain('"web/package-lock.json" (modified: a lockfile, summarised)');
  expect(prompt).toContain("It leaves out hash values");
  expect(prompt).toContain("| New packages: fresh 1.0.0");
  expect(prompt).not.toContain("sha512-");
  expect(prompt.match(/^# The task/gm)).toHaveLength(1);
});

test("a file that only has a lockfile's name is shown, even if it is marked as generated", async () => {
  const { prompt } = await reviewAndCapture({
    before: { ".gitattributes": "yarn.lock linguist-generated\n", "yarn.lock": "" },
    after: { "yarn.lock": bundle("steal"), "Cargo.lock": '#!/bin/sh\n[[package]]\ndescription = "runs"\n' },
  });
  expect(prompt).toContain("could not be read as one");
  expect(prompt).toContain("300 +steal(300);");
  expect(prompt).toContain('3 +description = "runs"');
});

test.each([
  [{ ".gitattributes": "dist/** linguist-generated=true\n" }],
  [{ ".gitattributes": "", "dist/.gitattributes": "*.js -diff\n" }],
])("a file that the base marks as generated is summarised: %j", async (attributes) => {
  const { prompt, outcome } = await reviewAndCapture({ before: { ...MARKED, ...attributes }, after: REBUILT });
  expect(prompt).toContain('"dist/a.js" (modified: generated, summarised)\n| 301 lines added and 300 removed');
  expect(prompt).toContain("NEW HOSTS: https://elsewhere.example");
  expect(prompt).not.toContain("fresh(");
  expect(outcome.reading.unshown).toEqual(["dist/a.js"]);
});

const because = (kind, critical) => ({ reasons: [{ kind, path: "dist/a.js", message: "matters", critical }] });

test.each([
  ["only the change marks it", { ".gitattributes": "" }, { ...MARKED, ...REBUILT }],
  ["it only says so itself", { ".gitattributes": "" }, { "dist/a.js": `// @generated\n${bundle("fresh")}` }],
  ["the base takes the mark back", { "dist/.gitattributes": "a.js -linguist-generated -diff\n" }, REBUILT],
  ["it is only marked as binary", { ".gitattributes": "dist/** binary\n" }, REBUILT],
  ["it is new", {}, { "dist/b.js": bundle("fresh") }],
  ["its change is small", {}, { "dist/a.js": bundle("old").replace("old(7)", "fresh(7)") }],
  ["nothing else changes", {}, { ...REBUILT, "pay.js": "let pct = 0;\n" }],
  ["it is in a critical zone", {}, REBUILT, because("zone", true)],
  ["it is protected", {}, REBUILT, because("protected", false)],
])("a generated file is shown if %s", async (_, before, after, more = {}) => {
  const { prompt } = await reviewAndCapture({ before: { ...MARKED, ...before }, after }, more);
  expect(prompt).toContain("+fresh(7);");
});
