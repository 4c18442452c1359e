import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../../common/package-files.ts";
import { endOf, plainText } from "../../../common/plain-text.ts";
import { addSecrets } from "../../../common/secrets.ts";
import { nameFailedTests, reportFailure } from "../../../gates/run/failure-report.ts";
import { readExcerpt, readTestResults } from "../../../lanes/test-results/read.ts";
import { findCargo, findPytest } from "../../support/runners.ts";
import { scratchFolder, writeFiles } from "../../support/scratch.ts";

/** What a builder would be told about this command, run with colours forced. */
async function reportOn(files, command, programs = dirname(process.execPath)) {
  const folder = scratchFolder();
  symlinkSync(packageFile("node_modules"), join(folder, "node_modules"));
  writeFiles(folder, files);
  const env = { PATH: programs + delimiter + process.env.PATH, FORCE_COLOR: "1", TERM: "xterm", RUST_BACKTRACE: "1" };
  spawnSync("sh", ["-c", `(${command}) > log 2>&1`], { cwd: folder, env });
  const run = { folder, junit: "report", logFile: join(folder, "log") };
  const tests = await readTestResults(run);
  const report = reportFailure(tests, await readExcerpt(run), true);
  expect(report).not.toMatch(new RegExp(`\x1b|#x1B|\\[\\d+m|&quot;|node:internal/test|/rustc/|${folder}`));
  return { report, named: nameFailedTests(tests) };
}

const count = (text, part) => text.split(part).length - 1;
const cart = (runner) => `import { describe, it } from "${runner}"; import assert from "node:assert";
describe("cart", () => {
  it("adds", () => assert.deepStrictEqual({ sum: "<" + 41 }, { sum: "<" + 42 }));
  for (const n of [1, 2]) it("ships " + n, () => { throw new Error("no " + "stock"); });
  it("prints", () => { for (let n = 0; n < 500; n++) console.log("\\x1b[32mchatter\\x1b[0m", n); });
});`;
const VITEST = "node node_modules/vitest/vitest.mjs run";
const NODE_JUNIT =
  "node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=report";

test.each([
  ["vitest", `${VITEST} --reporter=default --reporter=junit --outputFile.junit=report`],
  ["vitest", `${VITEST} --reporter=json --outputFile=report`],
  ["node:test", "node --test --test-reporter=tap"],
  ["node:test", NODE_JUNIT],
])("%s's failed tests come with their messages, each once: %s", async (runner, command) => {
  const { report, named } = await reportOn({ "cart.test.mjs": cart(runner) }, command);
  expect(named).toBe(', failing "cart > adds", "cart > ships 1" and 1 more');
  expect(report).toMatch(/FAIL cart > adds\n.*<41.*cart\.test\.mjs:3.*FAIL cart > ships 1\nFAIL cart > ships 2\n/s);
  expect(["deep-equal", "no stock", "chatter"].map((part) => count(report, part))).toEqual([1, 1, 0]);
});

test.each(["node --test --test-reporter=tap", NODE_JUNIT])(
  "a failed hook or import gives its cause: %s",
  async (command) => {
    const hook = `import { describe, it, before } from "node:test";
    describe("db", () => { before(() => { throw new Error("no " + "server"); }); it("reads", () => {}); });`;
    const { report } = await reportOn({ "a.test.mjs": hook, "b.test.mjs": 'import "./gone.mjs";' }, command);
    for (const part of ["FAIL db > reads", "no server", "FAIL b.test.mjs", "Cannot find module 'gone.mjs'"])
      expect(report).toContain(part);
  },
);

test("where the runner names no tests, the excerpt has the failures that are far from the end", async () => {
  const { report, named } = await reportOn({ "cart.test.mjs": cart("vitest") }, `${VITEST}; seq 5000; echo Done`);
  expect(named).toBe("");
  expect(report).toMatch(/FAIL .*cart > adds.*<41.*FAIL .*ships 1.*FAIL .*ships 2.*no stock.*\n5000\nDone$/s);
  expect(report.length).toBeLessThan(6100);
});

test("a failure that the runner prints twice is told once", async () => {
  const { report } = await reportOn(
    { "cart.test.mjs": cart("node:test").replace("500", "1") },
    "node --test --test-reporter=spec",
  );
  expect(count(report, "<41")).toBeGreaterThan(0);
  expect(count(report, "deep-equal")).toBe(1);
});

test("an assertion's own message comes with the values", async () => {
  const files = { "a.test.cjs": 'require("node:test")("a", () => require("node:assert").equal(41, 42, "sum"));' };
  expect((await reportOn(files, "node --test --test-reporter=tap")).report).toContain("sum\nexpected: 42\nactual: 41");
});

const pytest = findPytest();
test.skipIf(!pytest)("pytest", async () => {
  const files = {
    "test_cart.py": 'def test_adds():\n    assert {"sum": 40 + 1} == {"sum": 42}\ndef test_ok(): pass\n',
  };
  const { report, named } = await reportOn(files, "pytest --color=yes --junitxml=report test_cart.py", pytest);
  expect(named).toBe(', failing "test_adds"');
  expect(report).toMatch(/^FAIL test_adds\n.*test_cart.py:2/s);
  expect(count(report, "assert {'sum': 41} == {'sum': 42}")).toBe(1);
});

const cargo = findCargo();
test.skipIf(!cargo).each([
  ['assert_eq!(41, 42, "sum")', /^FAIL adds\npanicked at src\/lib.rs:1:\d+:\n.*failed: sum\n {2}left: 41\n right: 42$/],
  ["missing()", /error\[E0425\]: cannot find function `missing`/],
])("cargo, with %s", async (body, expected) => {
  const files = {
    "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\n',
    "src/lib.rs": `#[test] fn adds() { ${body}; }`,
  };
  expect((await reportOn(files, "cargo test --offline --color always -- --color always", cargo)).report).toMatch(
    expected,
  );
});

test("go's parallel tests each keep their own output", async () => {
  const output = `=== RUN   TestA\n=== RUN   TestB\n    b_test.go:3: fine\n=== NAME  TestA\n    a_test.go:7: got 41\n--- FAIL: TestA (0.01s)\n--- PASS: TestB (0.00s)\nFAIL\n`;
  expect((await reportOn({ output }, "cat output")).report).toBe("FAIL TestA\na_test.go:7: got 41");
});

test("thousands of failures make a short report, and the same reason in any order", () => {
  const tests = Array.from({ length: 3000 }, (_, n) => ({
    name: `t${n}`,
    status: "failed",
    message: `${n} `.repeat(200),
  }));
  const report = reportFailure(tests, "", true);
  expect(report.length).toBeLessThan(6500);
  expect(report).toMatch(/Also failed: .* and \d+ more$/);
  expect(nameFailedTests(tests.toReversed())).toBe(nameFailedTests(tests));
});

test("plain text has no colours, redrawn lines or secrets that a colour had split", () => {
  addSecrets(["split-by-a-colour"]);
  expect(plainText("10%\r100%\r\n\x1b[31msplit-by\x1b[0m-a-colour\x1b(B\x07")).toBe("100%\n[secret]");
});

test("the end of a text starts at a line, or else at a word", () => {
  expect([endOf("first line\nsecond\n", 11), endOf("one long line\n", 8), endOf("a\nbc", 2)]).toEqual([
    "second\n",
    "line\n",
    "bc",
  ]);
});
