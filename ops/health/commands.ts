import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { parseCommands } from "../../gates/contract/commands.ts";
import { findOnPath } from "../../lanes/process/programs.ts";
import { readCopiedFiles } from "../../lanes/workspace/copied-files.ts";
import { blockingProblem, type CheckResult, warning } from "./check-result.ts";

/** Any other first word may be the shell's own, or something that `setup` provides. */
const TOOLCHAIN = /^(node|npm|npx|pnpm|yarn|bun|deno|python3?|pytest|uv|poetry|cargo|go|make|mvn|dotnet|bundle)$/;
const STOPS_ON_ERROR = /\bset -\w*e|\bexit\b/;

/** Later commands may be conditional, or run what an earlier one installed. */
const firstProgramOf = (script: string): string[] =>
  parseCommands(script)
    .flatMap(({ words }) => words.find((word) => !/^\w+=/.test(word)) ?? [])
    .filter((program) => !/^(export|set|cd)$/.test(program))
    .slice(0, 1);

/** Checks `setup` and the gates without running them. Throws if `copy` names a file that is not there. */
export function checkCommands(paths: Paths, config: Config): CheckResult[] {
  readCopiedFiles(paths.checkout, config.copy);
  const scripts = [config.setup ?? "", ...config.gates.map(({ run }) => run)];
  const programs = [...new Set(scripts.flatMap(firstProgramOf))].filter((name) => TOOLCHAIN.test(name));
  const missing = programs.filter((name) => !findOnPath(name));
  const withoutSetE = config.gates.filter(({ run }) => /[^\\&|\s] *\n/.test(run) && !STOPS_ON_ERROR.test(run));
  const lacksNotifySend =
    process.platform === "linux" && config.notify.some(({ desktop }) => desktop) && !findOnPath("notify-send");
  return [
    ...(lacksNotifySend
      ? [warning("notify", "notify-send is not on the PATH, so the desktop gets no message", "Install libnotify.")]
      : []),
    ...missing.map((name) =>
      blockingProblem("commands", `${name} is not on the PATH, and \`setup\` or a gate runs it`, `Install ${name}.`),
    ),
    ...withoutSetE.map(({ name }) =>
      warning("commands", `Only the last line of gate ${name} decides whether it passes`, "Start it with: set -e"),
    ),
  ];
}
