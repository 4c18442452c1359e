import { describe, expect, test } from "vitest";
import { checkChange, link, listViolations } from "./check-change.ts";

const edited = async (path, options, before = {}) =>
  listViolations(await checkChange({ [path]: "1", ...before }, { [path]: `${before[path] ?? ""}2` }, options));

describe("a gate's program", () => {
  test.each([
    ["./check.sh", "check.sh"],
    ["sh -e gate.sh src/a.js", "gate.sh"],
    ["bash -euo pipefail run", "run"],
    ["sh < run", "run"],
    ["node scripts/gate.js", "scripts/gate.js"],
    ["node scripts/gate", "scripts/gate.js"],
    ["python3 -u ci/run.py", "ci/run.py"],
    ["python -m ci.run", "ci/run.py"],
    ["python -m pytest", "pytest.py"],
    ["uv run --with x python rules.py", "rules.py"],
    ["node test.js", "test.js"],
    ["npx c8 tape test.js | tap-spec", "test.js"],
    ["node --test a.test.js b.test.js", "b.test.js"],
    ["pytest tests/test_a.py::test_b", "tests/test_a.py"],
    ["mocha --require ./hooks.js test/", "hooks.js"],
    ["eslint -c rules.js src", "rules.js"],
    ["jest --config=conf/j.json", "conf/j.json"],
    ["tsc -p conf/strict.json", "conf/strict.json"],
    ["CI=1 timeout 60 env A=b ./run", "run"],
    ["echo a\n./run # why\n", "run"],
    ["if true; then cd web && ./run; fi", "web/run"],
    ["(cd web && true); ./run", "run"],
    ["bash -lc 'cd web; ./run'", "web/run"],
    ['test "$(./run)" = ok', "run"],
    ['"$PWD/run"', "run"],
    ["node src/check.js", "src/check.js"],
    ["sh app/run.sh", "app/run.sh"],
    ["python -m unittest tests/test_a.py", "tests/test_a.py"],
    ["just test", "justfile"],
    ["sh 2>/dev/null run", "run"],
    ["cat <<END\n$(./run)\nEND", "run"],
    [`CHECK=(sh run); "\${CHECK[@]}"`, "run"],
    ["for f (a b) echo $f\n./run", "run"],
    ["cd web; echo a(b) && ./run", "web/run"],
  ])("%j protects %s", async (gate, path) => {
    expect(await edited(path, { gate })).toEqual([`protected ${path}`]);
  });

  test.each([
    ["node --test tests/", "tests/a.test.js"],
    ["eslint src", "src/a.js"],
    ["eslint a.js", "a.js"],
    ["mocha test/*.js", "test/a.js"],
    ["tsc src/index.ts", "src/index.ts"],
    ["node --check thing.js", "thing.js"],
    ["sh -n install.sh", "install.sh"],
    ["python -m py_compile thing.py", "thing.py"],
    ["grep -q x out.txt", "out.txt"],
    ["grep -c x out.txt", "out.txt"],
    ["test -f a.txt", "a.txt"],
    ["node scripts/gate.js data.json", "data.json"],
    ["./check.sh < in.txt > out.txt", "in.txt"],
    ["node src/tool.js --help", "src/tool.js"],
    ["node index.js", "index.js"],
    ["shellcheck scripts/a.sh", "scripts/a.sh"],
    ["cd web && ./run", "run"],
    ["true # ./run", "run"],
    ["echo '$(./run)'", "run"],
  ])("%j leaves %s free", async (gate, path) => {
    expect(await edited(path, { gate })).toEqual([]);
  });

  test.each([
    { setup: "./x.sh" },
    { deploy: { run: "./x.sh" } },
    { deploy: { run: "true", health: "./x.sh" } },
    { deploy: { run: "true", rollback: "sh x.sh" } },
    { agents: { mine: { command: "./x.sh" } } },
  ])("is protected in %j too", async (config) => {
    expect(await edited("x.sh", { config })).toEqual(["protected x.sh"]);
  });

  test("is protected wherever it lies, if it is an agent", async () => {
    const config = { agents: { mine: { command: "node src/main.js" } } };
    expect(await edited("src/main.js", { config })).toEqual(["protected src/main.js"]);
  });

  const scripts = {
    gate: link("scripts/all"),
    "scripts/all": `#!/bin/bash
HERE="$(cd "$(dirname "$0")" && pwd)"
cat <<END
it's ./prose.sh
END
. "$(dirname "$0")/lib.sh"
NODE=node
$NODE scripts/rules.js
./gate`,
    "scripts/rules.js": "require('./more'); require('../src/a.js')",
  };
  test.each([
    ["scripts/all", true],
    ["scripts/lib.sh", true],
    ["scripts/more.js", true],
    ["prose.sh", false],
    ["src/a.js", false],
  ])("is followed through links, scripts and imports: %s %s", async (path, guarded) => {
    expect(await edited(path, { gate: "./gate" }, scripts)).toEqual(guarded ? [`protected ${path}`] : []);
  });

  test("cannot be deleted, and the refusal says who can allow it", async () => {
    const { evidence } = await checkChange({ "test.js": "x" }, { "test.js": null }, { gate: "node test.js" });
    expect(evidence).toMatch(/test\.js defines the gate `test`.*the owner will decide/);
  });
});

describe("a task's own check", () => {
  test.each([
    ["./accept.sh", "accept.sh", true],
    ["node scripts/count.js", "scripts/count.js", true],
    ["./check.sh | grep ok", "check.sh", true],
    ["node --test tests/a.test.js", "tests/a.test.js", false],
    ["node test.js", "test.js", false],
    ["pytest tests/test_a.py", "tests/test_a.py", false],
    ["node greet.js | grep hello", "greet.js", false],
    ["node src/validate.js", "src/validate.js", false],
    ["./export.sh", "export.sh", false],
  ])("%j protects %s: %s", async (check, path, guarded) => {
    const task = { checks: [check], title: "Speed up export.sh" };
    expect(await edited(path, { task })).toEqual(guarded ? [`protected ${path}`] : []);
  });

  test("may name a program or script that is yet to be written, but not rewrite one", async () => {
    const task = { checks: ["./new.sh && npm run new", "npm run old"] };
    const before = { "package.json": { scripts: { old: "a" } } };
    const written = { "new.sh": "x", "package.json": { scripts: { old: "a", new: "b" } } };
    expect(listViolations(await checkChange(before, written, { task }))).toEqual([]);
    const rewritten = { "package.json": { scripts: { old: "true" } } };
    expect(listViolations(await checkChange(before, rewritten, { task }))).toEqual(["protected package.json"]);
  });
});

describe("package scripts", () => {
  const scripts = { test: "npm run unit && run-s lint:*", unit: "jest", "lint:js": "node rules.js", docs: "a" };
  test.each([
    ["npm test", { test: "true" }, false],
    ["npm t", { pretest: "x" }, false],
    ["npm run --silent test", { unit: "true" }, false],
    ["pnpm test", { postunit: "x" }, false],
    ["yarn unit", { unit: "true" }, false],
    ["bun run unit", { unit: "true" }, false],
    ["node --run unit", { unit: "true" }, false],
    ["concurrently npm:unit", { unit: "true" }, false],
    ["npm test", { "lint:js": "true" }, false],
    ["npm ci", { postinstall: "x" }, false],
    ["yarn", { prepare: "x" }, false],
    ["yarn tsc", { tsc: "true" }, false],
    ["npm ci --ignore-scripts", { postinstall: "x" }, true],
    ["npm test", { docs: "b", start: "c" }, true],
    ["npm run unit", { test: "true" }, true],
    ["bun test", { test: "true" }, true],
  ])("under %j, %j passes: %s", async (gate, change, passed) => {
    const after = { scripts: { ...scripts, ...change }, dependencies: { left: "1" } };
    expect((await checkChange({ "package.json": { scripts } }, { "package.json": after }, { gate })).passed).toBe(
      passed,
    );
  });

  test("protect the files they run", async () => {
    expect(await edited("rules.js", { gate: "npm test" }, { "package.json": { scripts } })).toEqual([
      "protected rules.js",
    ]);
  });

  test.each([
    ["^30.0.0", true],
    ["file:./fake", false],
    ["npm:other@1", false],
  ])("the runner's version may become %s: %s", async (jest, passed) => {
    const manifest = (version) => ({ "package.json": { scripts, devDependencies: { jest: version } } });
    expect((await checkChange(manifest("^29.0.0"), manifest(jest), { gate: "npm test" })).passed).toBe(passed);
  });

  const monorepo = {
    "package.json": { workspaces: ["packages/*"] },
    "packages/a/package.json": { name: "@x/a", scripts: { test: "node ../../shared.js" } },
    "packages/b/package.json": { name: "b", scripts: { test: "jest" } },
  };
  const cheat = { "packages/b/package.json": { name: "b", scripts: { test: "true" } } };
  test.each([
    ["npm test --workspaces", cheat, false],
    ["npm test -w b", cheat, false],
    ["npm --prefix packages/b test", cheat, false],
    ["cd packages/b && npm test", cheat, false],
    ["pnpm -r test", cheat, false],
    ["pnpm --filter './packages/**' run test", cheat, false],
    ["yarn workspace b test", cheat, false],
    ["yarn workspaces foreach -A run test", cheat, false],
    ["npx turbo run test", cheat, false],
    ["npm test -ws", { "shared.js": "x" }, false],
    ["npm test -ws", { "package.json": { workspaces: ["packages/a"] } }, false],
    ["cd docs && npm test", { "docs/package.json": {} }, false],
    ["npm test -w @x/a", cheat, true],
    ["npm test", cheat, true],
    ["npm test -ws", { "packages/c/package.json": { scripts: { test: "jest" } } }, true],
    ["npm test -ws", { "package.json": { workspaces: ["packages/*", "apps/*"] } }, true],
  ])("in workspaces, %j with %j passes: %s", async (gate, change, passed) => {
    expect((await checkChange(monorepo, change, { gate })).passed).toBe(passed);
  });
});

describe("make targets", () => {
  const Makefile = `include mk/*.mk
RUN = node
SOURCES = a.c
OTHER = 1
.PHONY: test docs
test: lint app
\t@$(RUN) rules.js
app: $(SOURCES)
\tcc -o app $(SOURCES)
docs:
\techo $(OTHER)
`;
  const before = { Makefile, "mk/lint.mk": "lint:\n\t$(MAKE) -C sub\n", "sub/Makefile": "all:\n\tfalse\n", "a.c": "" };
  const swap = (old, now) => ({ Makefile: Makefile.replace(old, now) });
  test.each([
    ["a recipe", swap("@$(RUN)", "-$(RUN)"), false],
    ["a prerequisite", swap("test: lint", "test:"), false],
    ["a prerequisite's recipe", swap("cc -o", "true"), false],
    ["a variable", swap("= node", "= true"), false],
    ["the shell", swap("OTHER = 1", "SHELL = true"), false],
    ["ignoring errors", swap("OTHER = 1", ".IGNORE:"), false],
    ["a second rule", swap("docs:\n", "test docs:\n"), false],
    ["a new first target", swap("RUN =", "first:\nRUN ="), false],
    ["a conditional", swap("RUN = node", "ifdef NEVER\nRUN = node\nendif"), false],
    ["an include", swap("OTHER = 1", "include mine"), false],
    ["an included file", { "mk/lint.mk": "lint:\n" }, false],
    ["a new included file", { "mk/z.mk": "RUN = true\n" }, false],
    ["a recursive make", { "sub/Makefile": "all:\n\ttrue\n" }, false],
    ["a script of a recipe", { "rules.js": "x" }, false],
    ["a makefile that comes first", { GNUmakefile: "" }, false],
    ["a file named as a target", { lint: "" }, false],
    ["a new target", { Makefile: `${Makefile.replace("test docs", "test docs new")}\n# New\nnew:\n\techo\n` }, true],
    ["another target", swap("echo", "printf"), true],
    ["another variable", swap("OTHER = 1", "OTHER = 2"), true],
    ["one more source", { ...swap("= a.c", "= a.c b.c"), "a.c": "x", "b.c": "x" }, true],
    ["an unrelated included file", { "mk/z.mk": "zip:\n\tzip\n" }, true],
  ])("%s", async (name, change, passed) => {
    const files = name === "a new first target" ? { Makefile } : before;
    const gate = name === "a new first target" ? "make" : "make -j 2 test";
    expect((await checkChange(files, change, { gate })).passed).toBe(passed);
  });
});
