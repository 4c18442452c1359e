import type { Command } from "../../../../gates/contract/commands.ts";
import { mainLine } from "../commands.ts";
import type { Problem } from "./job.ts";

/** `state` changes the shell, `install` and `prepare` can go in `setup`, and `noise` decides nothing. */
export type Role = "noise" | "state" | "prepare" | "install" | "check";

export const SYSTEM_INSTALL =
  /^(sudo (-\S+ |\w+=\S+ )*)?(apt|apt-get|add-apt-repository|apk|yum|dnf|brew|snap|pacman) /;
const OUTSIDE_INSTALL =
  /^((npm|pnpm|bun) .*(-g|--global)( |$)|yarn global|(cargo|go|gem|pipx|uv tool|uv python|mise|nvm) (b?install|update)|rustup |corepack (enable|prepare|install)|(npm|pnpm|yarn) config set|git config --global)/;
const PUBLISHES =
  /^((npm|pnpm|yarn|bun|cargo|uv|poetry|changeset|lerna|turbo|make|just|mvnw?|gradlew?|\.\/\w+)( \S+)* (publish|deploy|release)(:\S+|[A-Z]\w*)?( |$)|\S*(deploy|publish|release)\.sh|(twine upload|gem push|git push|docker push|semantic-release|goreleaser release|pkg-pr-new|mkdocs gh-deploy|terraform apply|vercel|netlify|wrangler deploy|firebase deploy|flyctl|heroku|kubectl|aws|gcloud|az|ssh|scp)( |$))/;

/** The third value says whether the rule also holds inside a script of the project. */
const PROBLEMS: [RegExp, Problem, boolean][] = [
  [SYSTEM_INSTALL, { reason: "installs system packages", drops: "command" }, true],
  [OUTSIDE_INSTALL, { reason: "installs or changes a tool outside the project", drops: "command" }, false],
  [/^(sudo|systemctl|service) /, { reason: "needs root", drops: "step" }, true],
  [PUBLISHES, { reason: "publishes or deploys", drops: "rest" }, true],
  [/^(docker|podman)[ -](?!(image )?build)/, { reason: "needs containers", drops: "rest" }, true],
  [/^(docker|podman) /, { reason: "needs containers", drops: "step" }, true],
  [/^(\S+ )?playwright install/, { reason: "installs browsers", drops: "rest" }, false],
  [
    /^cargo (\+(nightly|beta|\d)|.*--target[ =](?!\S*linux-gnu))/,
    { reason: "needs another toolchain", drops: "step" },
    false,
  ],
  [
    /^(gh|glab|codecov|coveralls|goveralls|danger|sonar-scanner)( |$)/,
    { reason: "talks to a service", drops: "step" },
    true,
  ],
  [/^(curl|wget) .*api\.github\.com/, { reason: "talks to a service", drops: "step" }, true],
  [/^(curl|wget) (?!.*(localhost|127\.0\.0\.1))/, { reason: "downloads or uploads", drops: "rest" }, false],
  [/^git (fetch|pull|checkout|commit|rebase|merge) /, { reason: "works on CI's own clone", drops: "step" }, false],
];

export const NODE_INSTALL = /^((npm|pnpm|bun) (ci|install|i)|yarn( install)?(?! --version))( --?\S+| \.\S+)*$/;
export const PIP_INSTALL = /^(uv )?pip3? install /;
const ROLES: [RegExp, Role][] = [
  [
    /^(echo|printf|ls|pwd|cat|env|printenv|which|whoami|uname|df|true|:)( |$)|^\S+ (--?version|-V|-v|version)$|^go env/,
    "noise",
  ],
  [/^(cd|pushd|popd|export|unset|source|\.|set|shopt|\w+=\S*)( |$)/, "state"],
  [/^(cp|mkdir|touch|ln|chmod|mv) /, "prepare"],
  [NODE_INSTALL, "install"],
  [PIP_INSTALL, "install"],
  [
    /^(uv (sync|venv)|(poetry|pdm|pipenv|composer|deno) (install|sync|config)|venv|virtualenv|bundle (install|config))( |$)/,
    "install",
  ],
  [/^(bundle$|go mod download|cargo fetch|mix deps\.get|dotnet restore|git submodule)/, "install"],
];

export function problemOf(command: Command, isInScript: boolean): Problem | undefined {
  const line = mainLine(command);
  if (line.includes("--dry-run")) return undefined;
  const problem = PROBLEMS.find(([pattern, , inScripts]) => (inScripts || !isInScript) && pattern.test(line))?.[1];
  // `curl … | sh` installs a tool, and the steps that call it are checked on their own.
  if (problem && command.captured && /^(curl|wget) /.test(line)) return { ...problem, drops: "step" };
  // One command cannot be taken out of a script.
  return problem?.drops === "command" && isInScript ? { ...problem, drops: "step" } : problem;
}

/** The role of a statement with these commands. Whatever is not known to be something else is a check. */
export function roleOf(statement: string, commands: Command[]): Role {
  const roles = commands.map((command) => {
    const role = ROLES.find(([pattern]) => pattern.test(mainLine(command)))?.[1] ?? "check";
    return role === "noise" && command.captured ? "prepare" : role;
  });
  if (/^(cd|pushd|popd|export|source|\.)( |$)|^\w+=("[^"]*"|\$\(.*\)|\S*)$/s.test(statement)) return "state";
  return (["check", "install", "state", "prepare"] as const).find((role) => roles.includes(role)) ?? "noise";
}
