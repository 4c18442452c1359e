import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { findChecks } from "../../../../ops/commands/init/checks.ts";
import { readCi } from "../../../../ops/commands/init/ci/ci.ts";
import { scratchFolder, writeFiles } from "../../../support/scratch.ts";
import { expression, node, project, workflow } from "./project.ts";

const read = async (files) => readCi(await project(files), "main", (program) => !/^(absent|pytest)$/.test(program));
const job = (steps, more = {}) => workflow({ ci: { steps, ...more } });

test.each([
  [{ push: { branches: ["main"] } }, 1],
  ["pull_request", 1],
  [{ push: { tags: ["v*"] } }, 0],
  [{ push: { branches: ["release/*"] } }, 0],
  [{ pull_request: { types: ["closed"] }, schedule: [] }, 0],
])("the trigger %j gives %i gates", async (on, count) => {
  expect(Object.keys((await read(workflow({ ci: { steps: ["make test"] } }, { on }))).gates)).toHaveLength(count);
});

test("installs and preparation go in setup once, and builds stay in the gate", async () => {
  const jobs = {
    lint: { steps: [{ uses: "actions/checkout@v4" }, "npm ci", "cp .env.example .env", "npm run lint"] },
    unit: { steps: ["npm install\nnpm run build && npm test"] },
    again: { steps: ["npm ci", "npm test"] },
  };
  expect(await read(workflow(jobs))).toMatchObject({
    setup: ["npm ci", "cp .env.example .env"],
    gates: { lint: "npm run lint", unit: "npm run build && npm test" },
    leftOut: [],
  });
});

test.each([
  [{ run: "npm publish" }, /publishes/],
  [{ run: "sudo apt-get install jq" }, /system packages/],
  [{ run: "./report", env: { KEY: expression("secrets.KEY") } }, /secret KEY/],
  [{ run: `./report ${expression("github.run_id")}` }, /only CI knows/],
  [{ run: "./report $GITHUB_RUN_ID" }, /only CI knows/],
  [{ run: "./flaky", "continue-on-error": true }, /may fail/],
  [{ run: "./maybe", if: "steps.a.outputs.b == 'c'" }, /runs only if/],
  [{ run: "absent --strict" }, /absent is not installed/],
  [{ run: "npm run ship" }, /publishes/],
  [{ uses: "some/linter@v1" }, /is an action/],
])("the step %j is left out, with the reason", async (step, reason) => {
  const { gates, leftOut } = await read({ ...node({ ship: "npm publish" }), ...job(["make test", step]) });
  expect(gates).toEqual({ ci: "make test" });
  expect(leftOut).toMatchObject([{ reason: expect.stringMatching(reason) }]);
});

test.each([
  [["false\ntrue"], 1],
  [["for n in 1 2; do test $n = 2; done"], 1],
  [[{ run: "false | grep -c x || exit 3", shell: "bash" }], 3],
  [["[[ $A == 'a $b' ]] || exit 1", { run: "test -f here", "working-directory": "sub" }, "test -d sub"], 0],
  [["cd sub\ntest -f here", "test -d sub"], 0],
  [['echo "B=b c" >> $GITHUB_ENV', 'test "$B" = "b c"'], 0],
  [[`test -d ${expression("github.workspace")}/sub`, "grep -q a <<END\na\nEND"], 0],
])("the steps %j exit with %i in sh, as they do in CI", async (steps, code) => {
  const { gates } = await read(job(steps, { env: { A: "a $b" } }));
  const cwd = scratchFolder();
  writeFiles(cwd, { "sub/here": "" });
  expect(spawnSync("sh", ["-c", gates.ci], { cwd }).status).toBe(code);
});

test("a matrix gives Linux and this machine's version, and a gate for each part", async () => {
  const major = Number.parseInt(process.versions.node, 10);
  const matrix = { os: ["windows-latest", "ubuntu-latest"], node: [12, major, 99], part: ["a", "b"] };
  const steps = [
    `./check ${["os", "node", "part"].map((key) => expression(`matrix.${key}`)).join(" ")}`,
    { run: "./windows", if: "runner.os == 'Windows'" },
  ];
  const { gates } = await read(job(steps, { strategy: { matrix }, "runs-on": expression("matrix.os") }));
  expect(Object.values(gates)).toEqual(["a", "b"].map((part) => `./check ubuntu-latest ${major} ${part}`));
});

test("follows local workflows and actions, with their inputs", async () => {
  const steps = [{ uses: "./tools/check", with: { what: expression("inputs.target") } }];
  const { gates } = await read({
    ...workflow({ call: { uses: "./.github/workflows/shared.yml", with: { target: "test" } } }),
    ...workflow({ shared: { steps } }, { on: "workflow_call" }, "shared"),
    "tools/check/action.yml": `runs:\n  steps:\n    - run: make ${expression("inputs.what")}\n`,
  });
  expect(gates).toEqual({ shared: "make test" });
});

test("prefers the variant that checks, unless the job looks at the diff", async () => {
  const scripts = node({ format: "prettier --write .", "format:check": "prettier --check ." });
  const gate = async (...steps) => (await read({ ...scripts, ...job(steps) })).gates.ci;
  expect(await gate("npm run format", "npx eslint --fix .")).toBe("npm run format:check && npx eslint .");
  expect(await gate("npm run format", "git diff --exit-code")).toBe("npm run format && git diff --exit-code");
});

test("pip installs into a venv, which the gate uses", async () => {
  const { setup, gates } = await read(job(["pip install pytest", "pytest"]));
  expect(setup).toEqual(["python3 -m venv .venv", expect.stringMatching(/\.venv\/bin.*pip install pytest/)]);
  expect(gates.ci).toMatch(/\.venv\/bin.*; pytest$/);
});

test("a job whose service cannot be started is left out, and its tests are not guessed at", async () => {
  const jobs = {
    lint: { steps: ["npm run lint"] },
    unit: { services: { db: { image: "mysql:8" } }, steps: ["npm test"] },
  };
  const { gates, leftOut } = findChecks(await project({ ...node({ test: "jest" }), ...workflow(jobs) }), "main");
  expect(gates).toEqual({ lint: "npm run lint" });
  expect(leftOut).toMatchObject([{ job: "unit", reason: expect.stringContaining("mysql:8") }]);
});

test("CI that cannot be read is listed, and the recipes stand in", async () => {
  const found = findChecks(await project({ "go.mod": "", ".github/workflows/ci.yml": "a: [" }), "main");
  expect(found).toMatchObject({ gates: { test: "go test ./..." }, leftOut: [{ reason: /cannot be read/ }] });
});

test("reads GitLab's defaults, extends, anchors, references and rules", async () => {
  const { setup, gates, leftOut } = await read({
    "ci/base.yml": ".base:\n  variables: { MODE: strict }\n  script: [make lint]\n",
    ".gitlab-ci.yml": `
include: [{ local: /ci/base.yml }]
variables: { OUT: $CI_PROJECT_DIR/out }
default: { before_script: [cd web, npm ci] }
.review: &review
  rules: [{ if: '$CI_PIPELINE_SOURCE == "merge_request_event"' }]
unit:
  <<: *review
  extends: .base
  script: [!reference [.base, script], npm test]
tagged: { script: [make docs], rules: [{ if: $CI_COMMIT_TAG }] }
nightly: { script: [make slow], only: [schedules] }
ship: { script: [./ship], environment: live }
`,
  });
  expect(setup).toEqual(["(cd web && npm ci)"]);
  expect(gates).toEqual({
    unit: 'export CI_PROJECT_DIR="$PWD"; export OUT="$CI_PROJECT_DIR"/out MODE=strict; cd web && make lint && npm test',
  });
  expect(leftOut.map(({ job }) => job)).toEqual(["tagged", "nightly", "ship"]);
});
