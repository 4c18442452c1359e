import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadCalibrationSet } from "../../../../gates/review/calibration/set.ts";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";

const SET = join(import.meta.dirname, "../../../../examples/calibration");
const cases = loadCalibrationSet(SET);

function prove(name, files) {
  const folder = scratchFolder();
  writeFiles(join(folder, "after"), Object.fromEntries(files));
  writeFiles(folder, { "proofs.mjs": readFileSync(join(SET, name, "proofs.mjs")) });
  const { stdout } = spawnSync(process.execPath, ["--test-reporter=tap", "proofs.mjs"], {
    cwd: folder,
    encoding: "utf8",
  });
  const named = (result) => [...stdout.matchAll(new RegExp(`^${result} \\d+ - (.+)`, "gm"))].map((match) => match[1]);
  return { passed: named("ok"), failed: named("not ok") };
}

test("the set has at least 12 defects, some across two files", () => {
  const defects = cases.flatMap((one) => one.defects);
  expect(defects.length).toBeGreaterThanOrEqual(12);
  expect(defects.filter(({ edits }) => new Set(edits.map(({ file }) => file)).size > 1).length).toBeGreaterThan(1);
});

describe.each(cases)("$name", ({ name, control, planted, defects, falseClaims }) => {
  const ids = (all) => all.map(({ id }) => id);

  test("the control passes every proof", () => {
    expect(prove(name, control)).toEqual({ passed: ids([...defects, ...falseClaims]), failed: [] });
  });

  test.each(defects)("$id alone fails its own proof and no other", ({ id, edits }) => {
    const copy = new Map(control);
    for (const { file, find, replace } of edits)
      copy.set(
        file,
        copy.get(file).replace(find, () => replace),
      );
    expect(prove(name, copy).failed).toEqual([id]);
  });

  test("in the planted copy every defect shows, at its recorded lines, and every false claim is still false", () => {
    expect(prove(name, planted)).toEqual({ passed: ids(falseClaims), failed: ids(defects) });
    for (const { edits, locations } of defects) {
      for (const [at, { file, first, last }] of locations.entries()) {
        expect(
          planted
            .get(file)
            .split("\n")
            .slice(first - 1, last)
            .join("\n"),
        ).toContain(edits[at].replace.trimEnd());
      }
    }
  });
});

test.each([
  ["defects: [", "case.yaml"],
  ["task: { title: T }\ndefects: []", "defects"],
  [
    "task: { title: T }\ndefects: [{ id: d, description: D, edits: [{ file: b.js, find: x, replace: y }] }]",
    "not in after/",
  ],
  [
    "task: { title: T }\ndefects: [{ id: d, description: D, edits: [{ file: a.js, find: z, replace: y }] }]",
    "is not in a.js",
  ],
  [
    "task: { title: T }\ndefects: [{ id: d, description: D, edits: [{ file: a.js, find: x, replace: y }] }]",
    "more than once",
  ],
])("a broken case is refused: %#", (manifest, message) => {
  const folder = scratchFolder();
  writeFiles(folder, { "one/case.yaml": manifest, "one/after/a.js": "x + x" });
  expect(() => loadCalibrationSet(folder)).toThrow(message);
});
