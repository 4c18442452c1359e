import { posix } from "node:path";
import { parseCommands } from "../../../../gates/contract/commands.ts";
import { flagValues } from "../../../../gates/contract/definitions/tracer.ts";
import { mainLine, runsTests } from "../commands.ts";
import type { Project } from "../project.ts";
import { splitArguments } from "./arguments.ts";
import { reportFrom } from "./report.ts";
import { RUNNERS, type Runner } from "./runners.ts";
import type { Step, TestRun } from "./test-runs.ts";

const CHECKS =
  /lint|format|fmt|prettier|biome|check|audit|spell|--noEmit|(^|[ :])(types?|tsd|standard|xo|knip|mypy|pyright|ruff|flake8|black|isort|pre-commit)( |$)/;
const PREPARES = /^(cd|export|source|\.|cp|mkdir|rm) |build|compile|generate|install|sync|migrat/;
const PYTEST_SETTINGS = /(^|\/)(pyproject\.toml|\.?pytest\.(ini|toml)|setup\.cfg|tox\.ini)$/;

/** A command that does what the run does for one test file, with the steps before it but not the linters. */
export function testsCommand(project: Project, run: TestRun): string | undefined {
  const runner: Runner = RUNNERS[run.name];
  if (!runner.oneFile) return undefined;
  const { flags, paths } = splitArguments(project, run, runner.clashes);
  const args = flags.map(({ text }) => text);
  const up = run.folder.replace(/[^/]+/g, "..");
  const isPytest = run.name === "pytest";
  const { start, files } = isPytest
    ? pythonFiles(
        up,
        paths.map(({ text }) => text),
      )
    : { start: "", files: posix.join(up, "{files}") };
  const noCoverage = isPytest && /--cov\b/.test(project.readAll(PYTEST_SETTINGS)) ? ["--no-cov"] : [];
  const call = [...launcherOf(run), ...args, ...runner.flags(reportFrom(run.folder), args), ...noCoverage];
  const steps = run.before.filter((step) => isNeeded(project, step)).map(({ text }) => text);
  return start + [...pathSetting(run, steps), ...steps, [...call, ...runner.oneFile, files].join(" ")].join(" && ");
}

/** With no file, pytest must still get the project's own paths. */
function pythonFiles(up: string, paths: string[]): { start: string; files: string } {
  const steps = [
    ...(up ? [`set -- \${1:+"${up}/$1"}`] : []),
    ...(paths.length > 0 ? [`[ $# -gt 0 ] || set -- ${paths.join(" ")}`] : []),
  ];
  return steps.length > 0
    ? { start: `set -- {files}; ${steps.join("; ")}; `, files: '"$@"' }
    : { start: "", files: "{files}" };
}

/** The words up to the runner's arguments, without c8 or nyc, whose thresholds one file would miss. */
function launcherOf({ words, argsAt }: TestRun): string[] {
  const texts = words.slice(0, argsAt).map(({ text }) => text);
  const from = texts.findIndex((text) => /(^|\/)(c8|nyc)$/.test(text));
  const to = texts.findIndex(
    (text, at) => at > from && /^\w+=|(^|\/)(node|tsx|cross-env|vitest|jest|_?mocha|borp)$/.test(text),
  );
  return from < 0 ? texts : texts.toSpliced(from, (to < 0 ? argsAt - 1 : to) - from);
}

/** A package script finds the installed programs of its own folder, and of those above. */
function pathSetting({ isInScript, site, words }: TestRun, steps: string[]): string[] {
  if (!isInScript || (steps.length === 0 && words[0]?.value === "node")) return [];
  const folders = [...new Set([site.folder, ""])].map((folder) => posix.join("$PWD", folder, "node_modules/.bin"));
  return [`export PATH="${folders.join(":")}:$PATH"`];
}

function isNeeded(project: Project, { text, folder }: Step): boolean {
  const commands = parseCommands(text, folder);
  const lines = commands.map(mainLine);
  if (lines.length === 0 || /^\w+=\S*$/.test(text) || lines.some((line) => PREPARES.test(line))) return true;
  const onlyChecksTypes = commands.some(({ words }, at) => {
    const [settings = "tsconfig.json"] = flagValues(words, /^(-p|--project)$/);
    return /^tsc( |$)/.test(lines[at] ?? "") && /"noEmit":\s*true/.test(project.read(posix.join(folder, settings)));
  });
  return !onlyChecksTypes && !lines.some((line) => CHECKS.test(line)) && !runsTests(project, text, folder);
}
