import { expect, test } from "vitest";
import { checkChange } from "./check-change.ts";

const reasons = async (before, change) =>
  (await checkChange(before, change)).reviewReasons.map(({ message }) => message);
const edit = (path, old, now) => reasons({ [path]: old }, { [path]: now });

test.each([
  ["a.ts", "// @ts-expect-error"],
  ["a.js", "f('a'); // eslint-disable-line"],
  ["a.jsx", "/* c8 ignore next */"],
  ["a.py", "f()  # type: ignore[a]"],
  ["a.py", "if a:  # pragma: no cover"],
  ["a.rs", "#[allow(dead_code)]"],
  ["a.go", "f() //nolint:errcheck"],
  ["A.java", '@SuppressWarnings("all")'],
  ["A.kt", '@file:Suppress("A")'],
  ["a.rb", "# rubocop:disable all"],
  ["a.cpp", "f(); // NOLINT"],
  ["a.cs", "#pragma warning disable CS1"],
  ["tool", "#!/bin/sh\n# shellcheck disable=SC1"],
  ["a.php", "// @phpstan-ignore-next-line"],
  ["a.swift", "// swiftlint:disable all"],
])("%s: %j is a suppression", async (path, line) => {
  expect(await edit(path, "", line)).toEqual(["adds a lint, type or coverage suppression"]);
});

test.each([
  [".eslintignore", "a\n", "a\nb\n"],
  ["ci/allowlist.txt", "a\n", "b\n"],
  ["audit-ignore-rules.txt", "a\n", "a\nb\n"],
  ["phpstan-baseline.neon", "", "- message: a"],
  ["a.js", "const ALLOWED = [\n  'a',\n];", "const ALLOWED = [\n  'a',\n  'b',\n];"],
  ["a.ts", "const exemptFiles: Set<string> = new Set(['a']);", "const exemptFiles: Set<string> = new Set(['a', 'b']);"],
  ["a.js", "const EXEMPT = {\n};", "const EXEMPT = {\n  'a.js': 'x => y, for now',\n};"],
  ["a.js", "const ALLOW = ['a'].map((a) => a);", "const ALLOW = ['a', 'b'].map((a) => a);"],
  ["a.py", "IGNORE = (\n)", "IGNORE = (\n  'a',\n)"],
  ["a.go", "var allowList = []string{}", 'var allowList = []string{"a"}'],
  ["a.rs", "const EXEMPT: &[&str] = &[];", 'const EXEMPT: &[&str] = &["a"];'],
  ["A.java", "Set<String> IGNORED = Set.of();", 'Set<String> IGNORED = Set.of("a");'],
  ["a.sh", "SKIP_FILES=(a)", "SKIP_FILES=(a b)"],
  ["a.js", "", "ALLOW.add('a');"],
  ["guard.yaml", "ignore:\n  - a\nb: 1", "ignore:\n  - a\n  - c\nb: 1"],
  ["guard.json", '{"allow": []}', '{"allow": ["a"]}'],
])("%s: %j to %j adds to a list", async (path, old, now) => {
  expect(await edit(path, old, now)).toEqual(["adds an entry to an allow or ignore list"]);
});

test("removing one suppression does not excuse adding another elsewhere", async () => {
  expect(await edit("a.ts", "a\n// @ts-ignore\nb\nc\nd", "a\nb\nc\n// @ts-ignore\nd")).toHaveLength(1);
});

test.each([
  ["a.test.js", "", "const text = \"it.skip('a') // @ts-ignore\";\n// it.only is banned"],
  ["a.ts", "a\n// @ts-ignore\nb", "a\n// @ts-ignore\nc"],
  ["a.py", "a\nb('x')  # noqa\nc", "a\nd('y')  # noqa\nc"],
  ["a.py", "a\nb()  # noqa\nc", "x\nb()  # noqa\ny"],
  ["a.md", "", "Avoid `// @ts-ignore`, `it.skip(` and ALLOW = ['a']"],
  [".gitignore", "a", "a\nb"],
  [".eslintignore", "a\nb\n", "# Why\nb\n"],
  ["a.js", "const ALLOWED = ['a', 'b'];", 'const ALLOWED = [\n  "b", // why\n  "a",\n];'],
  ["a.js", "const ALLOWED = ['a'];\nconst COLOURS = [];", "const ALLOWED = ['a'];\nconst COLOURS = ['red'];"],
  [
    "a.js",
    "",
    "const allowed = isAllowed(user);\nconst shallow = [1];\nconst skip = (a) => a;\nconst ignored = list.filter(f);",
  ],
  ["a.js", "", "const skipped = [];\nskipped.push(row);\nreturn { skipped: [...skipped], allowed: { a } };"],
  ["a.js", "", `const sample = "ALLOW = ['a']";`],
  ["a.py", "", "allowed = [a for a in b]"],
])("%s: %j to %j is ordinary", async (path, old, now) => {
  expect(await edit(path, old, now)).toEqual([]);
});

test("moving a file exempts nothing", async () => {
  const code = "a\n// @ts-ignore\nb\nconst ALLOW = ['a'];";
  expect(await reasons({ "a.ts": code }, { "a.ts": null, "b.ts": code })).toEqual([]);
});

test("a file full of exemptions gives only a few review reasons", async () => {
  expect(await edit("a.ts", "", "// @ts-ignore\n".repeat(500))).toHaveLength(10);
});

test.each([
  ["pom.xml", "<skipTests>true</skipTests>", "<artifactId>junit</artifactId>"],
  ["core/pom.xml", "<maven.test.failure.ignore>true</maven.test.failure.ignore>", "<exclusions>"],
  ["build.gradle", "test.ignoreFailures = true", "exclude group: 'org.slf4j'"],
  ["build.gradle.kts", 'exclude("**/SlowTest*")', 'implementation("org.slf4j:slf4j-api:2.0.0")'],
  ["CMakeLists.txt", "set_tests_properties(a PROPERTIES DISABLED TRUE)", "add_test(NAME b COMMAND b)"],
])("%s: %j needs a review, and %j does not", async (path, weakening, ordinary) => {
  expect(await edit(path, "old\n", `old\n${weakening}\n`)).toEqual(["changes which tests or checks the build runs"]);
  expect(await edit(path, `${weakening}\n`, `${ordinary}\n${weakening}\n`)).toEqual([]);
});

test("a test that is taken out of a CMake build needs a review", async () => {
  const line = "add_test(NAME a COMMAND a)\n";
  expect(await edit("CMakeLists.txt", line, `# ${line}`)).toEqual(["takes a test out of the build"]);
});

test("a file with the verb `ignores` in the middle of its name is no ignore list", async () => {
  expect(await edit("parser-ignores-zones.txt", "", "a\n")).toEqual([]);
});
