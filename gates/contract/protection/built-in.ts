import { posix } from "node:path";

/** Each name covers a file, or a folder and all in it. `*` stands for any part of one name. */
const toPattern = (list: string): string =>
  `(${list.trim().replaceAll(".", "\\.").replaceAll("*", "[^/]*").split(/\s+/).join("|")})(/|$)`;
const atTop = (list: string): RegExp => new RegExp(`^${toPattern(list)}`, "i");
const anywhere = (list: string): RegExp => new RegExp(`(^|/)${toPattern(list)}`);

const AGENT_FILES = `CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md GEMINI.md .claude .codex .gemini .agents .agent
  .mcp.json .cursor .cursorrules .windsurf .windsurfrules .clinerules .aider.conf.yml .opencode opencode.json opencode.jsonc`;

const KINDS: [string, RegExp][] = [
  [
    "part of the CI set-up",
    atTop(`.github/workflows .github/actions .github/scripts .github/CODEOWNERS CODEOWNERS .ci .circleci .buildkite .gitlab/ci
      .gitlab-ci.yml .gitea/workflows .forgejo/workflows .woodpecker .woodpecker.yml .teamcity .travis.yml .drone.yml
      .cirrus.yml Jenkinsfile azure-pipelines.yml .azure-pipelines bitbucket-pipelines.yml appveyor.yml .appveyor.yml`),
  ],
  [
    "a git hook",
    anywhere(
      ".husky .githooks .git-hooks .pre-commit-config.yaml lefthook.y*ml .lefthook* .lintstagedrc* lint-staged.config.*",
    ),
  ],
  ["an agent's instructions or settings", anywhere(AGENT_FILES)],
  // On macOS an agent finds these in any letter case. Only at the root, since docs/agents.md is an ordinary page.
  ["an agent's instructions or settings", atTop(`${AGENT_FILES} .github/copilot-instructions.md .github/instructions`)],
  [
    "a package manager's settings",
    anywhere(`.npmrc .yarnrc .yarnrc.yml .yarn/releases .yarn/plugins .pnpmfile.*js bunfig.toml node_modules/.bin
      .cargo/config .cargo/config.toml .mvn/maven.config .mvn/jvm.config .mvn/extensions.xml .mvn/wrapper
      gradle/wrapper .bundle/config`),
  ],
  [
    "a test runner's config",
    anywhere(`jest.config.* vitest.config.* vitest.*.config.* vitest.workspace.* .mocharc* mocha.opts ava.config.* .taprc .c8rc* .nycrc*
      nyc.config.* playwright.config.* cypress.config.* karma.conf.* jasmine.json node.config.json conftest.py pytest.ini
      .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py .coveragerc sitecustomize.py usercustomize.py .rspec
      .simplecov phpunit.xml* phpunit.dist.xml nextest.toml *.runsettings junit-platform.properties`),
  ],
  [
    "a linter's config",
    anywhere(`eslint.config.* .eslintrc* biome.json biome.jsonc .oxlintrc.json .prettierrc* prettier.config.* .stylelintrc*
      stylelint.config.* .jshintrc xo.config.* .dependency-cruiser.* .markdownlint.* .markdownlint-cli2.* ruff.toml .ruff.toml
      .flake8 .pylintrc pylintrc .isort.cfg .bandit clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml .golangci.*
      staticcheck.conf .rubocop.yml .standard.yml checkstyle.xml detekt.yml .clang-tidy .clang-format .shellcheckrc
      .swiftlint.yml phpcs.xml* .phpcs.xml* .php-cs-fixer*.php .globalconfig .yamllint* .secretlintrc*`),
  ],
  [
    "a type checker's config",
    anywhere(`tsconfig.json tsconfig.*.json tsconfig-*.json jsconfig.json .flowconfig mypy.ini .mypy.ini pyrightconfig.json ty.toml
      phpstan.neon* phpstan.dist.neon psalm.xml* sorbet/config`),
  ],
];

/** If one of these became a link, unprotected files elsewhere would stand in for the protected ones inside it. */
const PARENT_FOLDERS = /^(\.github|\.cargo|\.yarn|node_modules)$/;

const TOOL_CONFIGS = ["a test runner's config", "a linter's config", "a type checker's config"];

/** Whether a kind of file says how the code around it is checked, and nothing else. */
export const isToolConfig = (kind: string): boolean => TOOL_CONFIGS.includes(kind);

/** Describes a path that is protected in every repository, as in "a git hook". Undefined for any other. */
export function builtInKind(path: string): string | undefined {
  if (PARENT_FOLDERS.test(posix.basename(path))) return "a folder of protected files";
  return KINDS.find(([, pattern]) => pattern.test(path))?.[0];
}
