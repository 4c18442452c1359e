import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../../common/package-files.ts";
import { readTestResults, removeTestReport } from "../../../lanes/test-results/read.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

const xml = (cases, suite = "all") => `<testsuites><testsuite name="${suite}">${cases}</testsuite></testsuites>`;
const ONE = xml('<testcase name="one"/>');

async function read(files, junit = "report", folder = scratchFolder()) {
  writeFiles(folder, files);
  const results = await readTestResults({ folder, junit, logFile: join(folder, "log") });
  return results?.map(({ name, status }) => `${status} ${name}`);
}

test.each([
  ["node:test", ["--test", "--test-reporter=tap"]],
  ["node:test", ["--test", "--test-reporter=junit", "--test-reporter-destination=report"]],
  ["vitest", [packageFile("node_modules/vitest/vitest.mjs"), "run", "--reporter=junit", "--outputFile=report"]],
])("reads a real run of %s with %j", async (runner, args) => {
  const folder = scratchFolder();
  symlinkSync(packageFile("node_modules"), join(folder, "node_modules"));
  writeFiles(folder, {
    "a.test.mjs": `import { describe, it } from "${runner}";
      describe("cart", () => {
        it("adds <a> & #1", () => console.log("ok 9 - only printed"));
        describe("total", () => { it("rounds", () => { throw new Error("<no>"); }); });
        it.skip("later", () => {});
        it.todo("some day");
      });`,
    "b.test.mjs": 'import "./missing.mjs";',
  });
  const { stdout } = spawnSync(process.execPath, args, {
    cwd: folder,
    env: { PATH: process.env.PATH },
    encoding: "utf8",
  });
  expect((await read({ log: stdout }, "report", folder)).sort()).toEqual([
    "failed b.test.mjs",
    "failed cart > total > rounds",
    "passed cart > adds <a> & #1",
    "skipped cart > later",
    "skipped cart > some day",
  ]);
});

test.each([
  [
    "several TAP streams, between banners and in colour",
    "> shop test\n\n1..2\n\x1b[32mok 1 a\x1b[0m\nok 2 b # skip no\r\n> next\nnot ok 1 a\n1..1\nTAP version 13\n# cart\nok 1 equal\n1..1\n",
    ["passed a", "skipped b", "failed a", "passed cart > equal"],
  ],
  [
    "tap, with a file around its tests, and a group that fails by itself",
    "TAP version 14\n# Subtest: test/a.js\n    # Subtest: cart\n        ok 1 - adds\n        1..1\n    not ok 1 - cart # time=2ms\n    1..1\nnot ok 1 - test/a.js # time=9ms\n1..1\n",
    ["failed cart > adds"],
  ],
  [
    "cargo",
    "test a::b ... ok\ntest c - should panic ... FAILED\ntest d ... ignored, slow\ntest src/lib.rs - a::f (line 3) ... ok\ntest result: ok. 1 passed",
    ["passed a > b", "failed c", "skipped d", "passed doc > a > f"],
  ],
  [
    "go",
    "=== RUN   TestA\n--- FAIL: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n    --- FAIL: TestA/y (0.10s)\nhi--- SKIP: TestAB (0.00s)\nok  \tshop/a\t0.1s\nFAIL\tshop/b [build failed]\n",
    ["passed TestA > x", "failed TestA > y", "skipped TestAB", "failed shop/b"],
  ],
  ["go without -v", "--- FAIL: TestA (0.00s)\nok  \tshop/a\t0.1s\n", undefined],
  ["a linter", "ok\nok then\n", undefined],
  ["a silent gate", "", undefined],
])("the log of %s", async (_, log, results) => expect(await read({ log })).toEqual(results));

test("pytest's names leave out the module", async () => {
  const report = xml(
    `<testcase classname="" name="tests.test_b"><error/></testcase>
    <testcase classname="tests.test_a.TestCart" name="test_adds[1.5]"/>
    <testcase classname="test_c" name="test_x"><skipped type="pytest.xfail"/></testcase>`,
    "pytest",
  );
  expect(await read({ report })).toEqual([
    "failed tests/test_b.py",
    "passed TestCart > test_adds[1.5]",
    "skipped test_x",
  ]);
});

test("reads Jest's JSON, and prefers it to the log", async () => {
  const folder = scratchFolder();
  const assertionResults = ["passed", "pending"].map((status) => ({ ancestorTitles: ["cart"], title: "adds", status }));
  const testResults = [
    { name: join(folder, "a.test.js"), status: "passed", assertionResults },
    { name: join(folder, "b.test.js"), status: "failed", assertionResults: [] },
  ];
  expect(await read({ report: JSON.stringify({ testResults }), log: "test a ... ok" }, "report", folder)).toEqual([
    "passed cart > adds",
    "skipped cart > adds",
    "failed b.test.js",
  ]);
});

test.each(['{"testResults": [', "{}", '<testsuites><testsuite><testcase name="a"/></testsuite>', "<html/>"])(
  "a report of %s tells nothing",
  async (report) => expect(await read({ report })).toBeUndefined(),
);

test("of a folder, only the XML files are read and removed", async () => {
  const folder = scratchFolder();
  const files = { "report/a.xml": ONE, "report/b.xml": ONE, "report/notes.txt": ONE };
  expect(await read(files, "report/", folder)).toEqual(["passed one", "passed one"]);
  await removeTestReport(folder, "report/");
  expect(readdirSync(join(folder, "report"))).toEqual(["notes.txt"]);
});

test.each(["file.xml", "linked", "linked/a.xml", "reports", "../outside/a.xml"])(
  "%s leads nowhere outside",
  async (junit) => {
    const root = scratchFolder();
    const folder = join(root, "tree");
    writeFiles(root, { "outside/a.xml": ONE });
    mkdirSync(join(folder, "reports"), { recursive: true });
    symlinkSync(join(root, "outside"), join(folder, "linked"));
    for (const path of ["file.xml", "reports/a.xml"]) symlinkSync(join(root, "outside/a.xml"), join(folder, path));
    expect(await read({}, junit, folder)).toBeUndefined();
    await removeTestReport(folder, junit);
    expect(readdirSync(join(root, "outside"))).toEqual(["a.xml"]);
  },
);

test("neither a pipe nor a huge file is read", async () => {
  const folder = scratchFolder();
  execFileSync("mkfifo", [join(folder, "pipe")]);
  writeFiles(folder, { huge: ONE });
  truncateSync(join(folder, "huge"), 65 * 2 ** 20);
  expect([await read({}, "pipe", folder), await read({}, "huge", folder)]).toEqual([undefined, undefined]);
});
