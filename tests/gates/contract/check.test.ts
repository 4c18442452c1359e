import { describe, expect, test } from "vitest";
import { checkChange, link, listViolations } from "./check-change.ts";

describe("an empty change", () => {
  test.each([
    [{}, false],
    [{ verify: true }, true],
    [{ run: "true" }, true],
  ])("for %j passes: %s", async (task, passed) => {
    expect(await checkChange({ a: "1" }, {}, { task })).toMatchObject({ passed, changedFiles: [] });
  });
});

test("the result lists the files and counts the lines", async () => {
  const result = await checkChange(
    { a: "1\n2\n3\n4\n", gone: "x\n" },
    { a: "2\n1\n3\nfour\n", gone: null, new: "y\nz" },
  );
  expect(result).toEqual({
    passed: true,
    changedFiles: ["a", "gone", "new"],
    size: { added: 4, removed: 3 },
    violations: [],
    evidence: "",
    reviewReasons: [],
  });
});

test("scope covers additions, edits and deletions", async () => {
  const change = { "src/.a": "2", "lib/b": null, c: "2" };
  const result = await checkChange({ "lib/b": "1", c: "1" }, change, { task: { scope: ["src/**"] } });
  expect(listViolations(result)).toEqual(["scope c", "scope lib/b"]);
});

test("an artifact is inside the scope, but stays protected", async () => {
  const task = { scope: ["src/**"], artifacts: ["docs/a.md", ".npmrc"] };
  const result = await checkChange({}, { "docs/a.md": "x", "docs/b.md": "x", ".npmrc": "x" }, { task });
  expect(listViolations(result)).toEqual(["protected .npmrc", "scope docs/b.md"]);
});

test("an artifact must be in the new tree", async () => {
  const task = { artifacts: ["old.md", "./docs/new.md", "docs/", "gone.md", "dangling"] };
  const change = { "docs/new.md": "x", "gone.md": null, dangling: link("nowhere") };
  const result = await checkChange({ "old.md": "x", "gone.md": "x" }, change, { task });
  expect(listViolations(result)).toEqual(["artifact gone.md", "artifact dangling"]);
});

test("evidence is short, names each kind of violation and contains no control characters", async () => {
  const strays = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`out/${at}`, "x"]));
  const { evidence } = await checkChange({}, { ...strays, "src/a\x1b[2J": "x" }, { task: { scope: ["src"] } });
  expect(evidence.split("\n")).toHaveLength(10);
  expect(evidence).toContain("And 42 more");
  expect(evidence).toContain("src/a?[2J has a name");
});

test("zones are review reasons, and an exemption in a critical zone is critical", async () => {
  const config = { review: { zones: ["**/*.sql", { path: "auth/**", critical: true }] } };
  const change = { "a.sql": "x", "auth/a.ts": "// @ts-ignore\nx", "b.ts": "x" };
  const { passed, reviewReasons } = await checkChange({}, change, { config });
  expect(passed).toBe(true);
  expect(reviewReasons).toMatchObject([
    { kind: "zone", path: "a.sql", critical: false },
    { kind: "zone", path: "auth/a.ts", critical: true },
    { kind: "exemption", path: "auth/a.ts", line: 1, critical: true },
  ]);
});

describe("protected paths", () => {
  const config = { backlog: "./plan/TODO.md", protect: ["infra/**"] };
  test.each(
    `nightmill.yaml Nightmill.YAML plan/TODO.md PARKING.md RESEARCH.md LESSONS.md infra/.a .github/workflows/ci.yml .ci/run
    .gitlab-ci.yml .husky/pre-commit CLAUDE.md claude.md a/AGENTS.md .claude/settings.json .mcp.json .npmrc a/.npmrc
    a/b/conftest.py pytest.ini vitest.config.ts a/jest.config.js .eslintrc.json a/tsconfig.build.json biome.json .golangci.yml
    .cargo/config.toml node_modules/.bin/jest .rubocop.yml`.split(/\s+/),
  )("%s is refused", async (path) => {
    expect(listViolations(await checkChange({}, { [path]: "x" }, { config }))).toEqual([`protected ${path}`]);
  });

  test.each(
    `docs/agents.md docs/nightmill.yaml src/config.ts src/ci/run.ts .github/ISSUE_TEMPLATE/bug.md .gitignore package-lock.json
    infrastructure.md src/tsconfig.ts tests/conftest_data.py`.split(/\s+/),
  )("%s is ordinary", async (path) => {
    expect(await checkChange({}, { [path]: "x" }, { config })).toMatchObject({ passed: true, reviewReasons: [] });
  });

  test("symbolic links cannot bypass protection", async () => {
    const before = { "CLAUDE.md": link("docs/rules.md"), "docs/rules.md": "1" };
    const result = await checkChange(before, { "docs/rules.md": "2", ".cargo": link("docs") });
    expect(listViolations(result)).toEqual(["protected .cargo", "protected docs/rules.md"]);
  });

  test("only the exact name in scope allows one, and then it is reviewed", async () => {
    const change = { ".npmrc": "x" };
    const refused = await checkChange({}, change, { task: { scope: ["**", ".npm*"] } });
    expect(refused.evidence).toContain("the owner will decide");
    const allowed = await checkChange({}, change, { task: { scope: ["./.npmrc"] } });
    expect(allowed).toMatchObject({ passed: true, reviewReasons: [{ kind: "protected", path: ".npmrc" }] });
  });

  test("nothing allows nightmill.yaml", async () => {
    const result = await checkChange({}, { "nightmill.yaml": "x" }, { task: { scope: ["nightmill.yaml"] } });
    expect(listViolations(result)).toEqual(["protected nightmill.yaml"]);
  });

  const python = '[project]\ndependencies = ["a"]\n[tool.pytest.ini_options]\naddopts = "-q"\n';
  const ini = "[metadata]\nname = a\n[flake8]\nmax-line-length = 80\n";
  test.each([
    ["package.json", "{}", '{"jest":{"testMatch":[]}}', false],
    ["package.json", '{"jest":{"a":1,"b":2}}', '{"jest":{"b":2,"a":1},"dependencies":{"x":"1"}}', true],
    ["a/pyproject.toml", python, python.replace("-q", "--co"), false],
    ["pyproject.toml", python, `${python}[tool.ruff]\nexclude = ["a"]\n`, false],
    ["pyproject.toml", python, "not toml [", false],
    ["pyproject.toml", python, `${python.replace('"a"', '"a", "b"')}[tool.poetry]\nname = "a"\n`, true],
    ["setup.cfg", ini, ini.replace("80", "800"), false],
    ["setup.cfg", ini, ini.replace("= a", "= b"), true],
    ["Cargo.toml", "", '[lints.clippy]\nall = "allow"', false],
    ["Cargo.toml", "", '[dependencies]\na = "1"\n[lints]\nworkspace = true', true],
    [".gitattributes", "", "*.test.js working-tree-encoding=UTF-16", false],
    [".gitattributes", "", "tests/** export-ignore", false],
    [".gitattributes", "", "src/** linguist-generated=true", false],
    [".gitattributes", "", "src/** -diff", false],
    [".gitattributes", "", "*.png binary\n*.py diff=python", true],
    [".gitattributes", "", "*.sh text eol=lf", true],
    [".gitattributes", "", "*.png filter=lfs diff=lfs merge=lfs -text", false],
    ["vite.config.ts", "export default {}", "export default { test: { include: [] } }", false],
    ["vite.config.ts", "export default {}", "export default { base: '/a' }", true],
    ["pnpm-workspace.yaml", "packages: [a]", "packages: [a]\nscriptShell: /bin/true", false],
    ["pnpm-workspace.yaml", "packages: [a]", "packages: [a]\ncatalog: { x: '1' }", true],
  ])("a section of %s: %j to %j passes: %s", async (path, old, now, passed) => {
    expect((await checkChange({ [path]: old }, { [path]: now })).passed).toBe(passed);
  });
});
