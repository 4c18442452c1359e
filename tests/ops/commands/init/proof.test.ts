import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageFile } from "../../../../common/package-files.ts";
import { readTestResults, removeTestReport } from "../../../../lanes/test-results/read.ts";
import { gateWithProof } from "../../../../ops/commands/init/proof/gate.ts";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";
import { uninitializedRepository } from "../../support/commands.ts";
import { node, project, workflow } from "./project.ts";

const REPORT = '"$PWD/.nightmill-report"';
const BIN = 'export PATH="$PWD/node_modules/.bin:$PATH" && ';
const JEST = `--json --outputFile=${REPORT}`;
const ONE_JEST = `${JEST} --coverage=false --runTestsByPath {files}`;
const PYTEST = `--junitxml=${REPORT}`;
const PYTHON = { "tests/test_a.py": "import pytest" };
const gateOf = async (files, run, setup) => gateWithProof(await project(files), run, setup);

const sample = (runner, name, body = "") =>
  `import { describe, it } from "${runner}"; describe("cart", () => { it("${name}", () => { ${body} }); });`;
const NEEDS_BOTH = 'if (process.env.ZONE !== "a b" || !existsSync("built")) throw new Error("not prepared");';

test.each([
  ["vitest", "vitest run test", "."],
  ["vitest", "vitest run", "web"],
  ["node:test", "node --test", "."],
  ["node:test", "node --test test/*.test.mjs && echo done", "web"],
])("a gate for %s, `%s` in %s, names its tests and can run one file", async (runner, command, where) => {
  const files = Object.fromEntries(
    Object.entries({
      ...node({ pretest: "touch built", test: `npm run lint && ZONE='a b' ${command}`, lint: "echo linted" }),
      "test/a b.test.mjs": `import { existsSync } from "node:fs"; ${sample(runner, "adds", NEEDS_BOTH)}`,
      "test/c.test.mjs": sample(runner, "breaks", 'throw new Error("wrong total");'),
    }).map(([path, text]) => [join(where, path), text]),
  );
  const { run, tests, junit } = await gateOf(files, where === "." ? "npm test" : `cd ${where} && npm test`);
  const attempt = async (text) => {
    const folder = join(scratchFolder(), "work tree");
    writeFiles(folder, files);
    symlinkSync(packageFile("node_modules"), join(folder, "node_modules"));
    const env = { PATH: process.env.PATH, CI: "1" };
    const { status, stdout, stderr } = spawnSync("sh", ["-c", text], { cwd: folder, env, encoding: "utf8" });
    const results = await readTestResults({ folder, junit, logFile: "" });
    await removeTestReport(folder, junit);
    return { status, output: stdout + stderr, results: results?.map(({ name, status }) => `${status} ${name}`).sort() };
  };
  expect(await attempt(run)).toEqual({
    status: 1,
    output: expect.stringContaining("wrong total"),
    results: ["failed cart > breaks", "passed cart > adds"],
  });
  expect(await attempt(tests.replace("{files}", `'${join(where, "test/a b.test.mjs")}'`))).toEqual({
    status: 0,
    output: expect.not.stringContaining("linted"),
    results: ["passed cart > adds"],
  });
});

test.each([
  ["npm test", node({ test: "jest" }), `npm test -- ${JEST}`],
  ["npm test -- --ci", node({ test: "jest" }), `npm test -- --ci ${JEST}`],
  ["npm test", node({ test: "npm run unit", unit: "jest" }), `npm test -- -- ${JEST}`],
  ["pnpm test", node({ test: "jest" }), `pnpm run test ${JEST}`],
  ["yarn test:a && yarn test", node({ test: "jest", "test:a": "tsd" }), `yarn test:a && yarn test ${JEST}`],
  ["(npx jest) && make docs", {}, `(npx jest ${JEST}) && make docs`],
  ["npm test", node({ test: "nyc mocha" }), "npm test -- --reporter=tap"],
  ["npm run cover", node({ cover: "nyc --all npm test", test: "mocha" }), "npm run cover -- -- --reporter=tap"],
  ["uv run pytest -q", {}, `uv run pytest -q ${PYTEST}`],
  [
    "pytest a && pytest b",
    {},
    'pytest a --junitxml="$PWD/.nightmill-report/1.xml" && pytest b --junitxml="$PWD/.nightmill-report/2.xml"',
  ],
  [
    "make test",
    { Makefile: "test:\n\tpytest\n" },
    `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --junitxml='$PWD/.nightmill-report'"; make test`,
  ],
  ["go vet ./... && go test -race ./...", {}, "go vet ./... && go test -v -race ./..."],
  ["make test", { Makefile: "test:\n\tgo test ./...\n" }, 'export GOFLAGS="$(go env GOFLAGS) -v"; make test'],
  ["cargo test -q --locked", {}, "cargo test --locked"],
])("`%s` is made to name its tests", async (run, files, expected) => {
  expect((await gateOf(files, run)).run).toBe(expected);
});

test.each([
  ["npm test", node({ test: "jest && eslint ." })],
  ["npm test", node({ test: "jest --json --outputFile=mine.json" })],
  ["npm test", node({ test: "node --test --test-reporter=dot a.js" })],
  ["npm test", node({ test: "jest a && jest b" })],
  ["npm test", node({ test: "npm test" })],
  ["npm test --workspaces", node({ test: "jest" })],
  ["yarn test", node({ test: "npm run unit", unit: "jest" })],
  ["bun test", node({ test: "jest" })],
  ["node check.js --test", {}],
  ["pytest --junitxml=mine.xml", {}],
  ["go test -v ./...", {}],
  ["go test ./... | grep -c ok", {}],
])("`%s` with %j is left as it is", async (run, files) => expect((await gateOf(files, run)).run).toBe(run));

test.each([
  [
    "npm run build && npm test",
    node({
      build: "tsc",
      pretest: "eslint . && node seed.js",
      test: "tsc --noEmit && TZ=UTC jest --coverage -c a/b.js src/ && tsd",
    }),
    `${BIN}npm run build && node seed.js && TZ=UTC jest -c a/b.js ${ONE_JEST}`,
  ],
  [
    "npm test",
    node({ test: "node --experimental-vm-modules node_modules/jest/bin/jest.js" }),
    `node --experimental-vm-modules node_modules/jest/bin/jest.js ${ONE_JEST}`,
  ],
  [
    "npm test",
    node({ test: "c8 --100 mocha -r ./setup.js 'test/**/*.js'" }),
    `${BIN}mocha -r ./setup.js --reporter=tap {files}`,
  ],
  ["pytest --cov src --cov-fail-under 90 -m fast", {}, `pytest -m fast ${PYTEST} {files}`],
  ["pytest", { "pytest.ini": "[pytest]\naddopts = --cov=src" }, `pytest ${PYTEST} --no-cov {files}`],
  ["pytest -v tests", PYTHON, `set -- {files}; [ $# -gt 0 ] || set -- tests; pytest -v ${PYTEST} "$@"`],
  ["tox", PYTHON, `python3 -m pytest ${PYTEST} {files}`],
  ["npx borp -C --lines 100", {}, `npx borp --reporter=spec --reporter=tap:${REPORT} {files}`],
  ["TZ=UTC borp", { ".borp.yaml": "files: [test/*.js]" }, expect.stringMatching(/^TZ=UTC node --test .* \{files\}$/)],
  ["tox -e lint", PYTHON, undefined],
  ["tox", { ...PYTHON, "setup.py": "setup()" }, undefined],
  ["pytest a && pytest b", {}, undefined],
  ["cargo test", {}, undefined],
])("one file of `%s` with %j", async (run, files, tests) => expect((await gateOf(files, run)).tests).toEqual(tests));

test("init writes the keys for a gate from CI, and keeps a typed command", async () => {
  const files = { ...node({ test: "jest" }), ...workflow({ unit: { steps: ["npm test"] } }) };
  const keys = { tests: `${BIN}jest ${ONE_JEST}`, junit: ".nightmill-report" };
  const fromCi = uninitializedRepository(files, { programs: ["npm", "node"] });
  await fromCi.cli("init");
  expect(fromCi.config().gates).toEqual({ unit: { run: `npm test -- ${JEST}`, ...keys } });
  const typed = uninitializedRepository(files);
  await typed.cli("init", "--gate", "npm test");
  expect(typed.config().gates).toEqual({ test: { run: "npm test", ...keys } });
});
