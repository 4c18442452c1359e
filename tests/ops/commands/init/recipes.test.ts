import { expect, test } from "vitest";
import { findRecipes } from "../../../../ops/commands/init/recipes/recipes.ts";
import { findZones } from "../../../../ops/commands/init/zones.ts";
import { node, project } from "./project.ts";

const TESTED = { test: "vitest run" };
const PYTEST = { "tests/test_a.py": "def test_a(): pass" };
const VENV = "python3 -m venv .venv && .venv/bin/python -m pip install";

test.each([
  ["npm", { ...node(TESTED), "package-lock.json": "" }, "npm ci", { test: "npm test" }],
  ["pnpm", { ...node(TESTED), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", { test: "pnpm test" }],
  ["yarn 1", { ...node(TESTED), "yarn.lock": "" }, "yarn install --frozen-lockfile", { test: "yarn test" }],
  [
    "yarn 4",
    { ...node(TESTED, { packageManager: "yarn@4.1.0" }), "yarn.lock": "" },
    "yarn install --immutable",
    { test: "yarn test" },
  ],
  ["bun", { ...node(TESTED), "bun.lock": "" }, "bun install --frozen-lockfile", { test: "bun run test" }],
  [
    "uv",
    { ...PYTEST, "uv.lock": "", "pyproject.toml": '[dependency-groups]\ndev = ["pytest", "ruff"]\n[tool.ruff]' },
    "uv sync --locked --group dev",
    { test: "uv run --no-sync python -m pytest", lint: "uv run --no-sync python -m ruff check" },
  ],
  [
    "a pip package",
    { ...PYTEST, "pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest>=8"]\ngpu = []' },
    `${VENV} -e '.[test]'`,
    { test: ".venv/bin/python -m pytest" },
  ],
  [
    "requirements",
    { ...PYTEST, "requirements.txt": "flask" },
    `${VENV} -r requirements.txt pytest`,
    { test: ".venv/bin/python -m pytest" },
  ],
  [
    "unittest",
    { "tests/test_a.py": "class A(unittest.TestCase): pass" },
    undefined,
    { test: "python3 -m unittest discover -s tests" },
  ],
  [
    "cargo",
    {
      "Cargo.toml": "[workspace]",
      "Cargo.lock": "",
      ".github/workflows/ci.yml": "- run: cargo clippy -- -D warnings\n",
    },
    "cargo fetch --locked",
    { test: "cargo test --workspace --locked", lint: "cargo clippy -- -D warnings" },
  ],
  ["go", { "go.mod": "", Makefile: "test:" }, "go mod download", { test: "go test ./...", vet: "go vet ./..." }],
  ["make", { Makefile: "all: a\ncheck:\nlint := 1" }, undefined, { test: "make all && make check" }],
  ["maven", { "pom.xml": "", mvnw: "", "build.gradle": "" }, undefined, { test: "./mvnw -B verify" }],
  ["gradle", { "build.gradle.kts": "" }, undefined, { test: "gradle --no-daemon check" }],
  [
    "bundler",
    { Gemfile: "gem 'rubocop'", ".rubocop.yml": "", "spec/a_spec.rb": "" },
    "bundle config set --local path vendor/bundle && bundle install",
    { test: "bundle exec rspec", lint: "bundle exec rubocop" },
  ],
  ["just", { justfile: "test *args:\n  ./t\nlint:\n  ruff check --fix\n" }, undefined, { test: "just test" }],
  [
    "mise",
    { "mise.toml": '[tasks.test]\nrun = "./t"' },
    undefined,
    { test: 'export MISE_TRUSTED_CONFIG_PATHS="$PWD"; mise run test' },
  ],
  [
    "two toolchains",
    { ...node(TESTED), "Cargo.toml": "" },
    "npm install --no-package-lock && cargo fetch",
    { "npm-test": "npm test", "cargo-test": "cargo test" },
  ],
])("%s", async (_, files, setup, gates) => {
  const found = findRecipes(await project(files));
  expect([found.setup, found.gates]).toEqual([setup, gates]);
});

test.each([
  [
    { ...TESTED, build: "tsc", lint: "eslint", typecheck: "tsc" },
    ["npm run lint", "npm run typecheck", "npm run build && npm test"],
  ],
  [{ ...TESTED, pretest: "npm run lint && npm run build", build: "tsc", lint: "eslint" }, ["npm test"]],
  [{ test: "jest --watch", "test:unit": "jest --watchAll=false" }, ["npm run test:unit"]],
  [{ test: 'echo "Error: no test specified" && exit 1', build: "vite build" }, ["npm run build"]],
  [{ lint: "biome lint --write", types: "tsc" }, ["npm run types"]],
  [{ lint: "eslint --fix .", "lint:check": "eslint ." }, ["npm run lint:check"]],
  [{ test: "echo ok", lint: "exit 0", build: "true" }, []],
])("the scripts %j give gates that stand alone and can fail", async (scripts, gates) => {
  expect(Object.values(findRecipes(await project(node(scripts))).gates)).toEqual(gates);
});

test("a lockfile that builders will not have is not relied on", async () => {
  expect(findRecipes(await project(node(TESTED), { "package-lock.json": "" })).setup).not.toBe("npm ci");
});

test("zones are the risky folders of the product, not of its tests", async () => {
  const paths = [
    "db/migrate/1",
    "src/auth/a",
    "src/author/a",
    "tests/billing/a",
    ...["a", "b", "c"].map((app) => `${app}/migrations/1`),
  ];
  const zones = findZones(await project(Object.fromEntries(paths.map((path) => [path, ""]))));
  expect(zones.sort()).toEqual(["**/migrations/**", "db/migrate/**", "src/auth/**"]);
});
