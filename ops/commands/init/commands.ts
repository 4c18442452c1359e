import { posix } from "node:path";
import { type Command, parseCommands, resolvePath } from "../../../gates/contract/commands.ts";
import type { Project } from "./project.ts";

const DEPTH_MAX = 4;
/** Words that only start the command after them. */
const LAUNCHER =
  /^(\w+=\S*|env|time|exec|xvfb-run|cross-env|timeout \d\S*|npx|bunx|(pnpm|npm|yarn|bundle) (exec|dlx)|(uv|poetry|pdm|pipenv|coverage) run|(\S*\/)?python[\d.]* -m|(ba)?sh)( --(group|extra|with|package|project|python) \S+| -\S+)* /;
const TEST_RUNNER =
  /^(py\.?test|unittest|tox|nox|vitest|jest|mocha|ava|tap|rspec|phpunit|pest|ctest|bats|rake$)(?![\w-])/;
const TASK_RUNNER =
  /^(npm|pnpm|yarn|bun|deno|node|turbo|nx|lerna|cargo|go|make|just|mise|task|mvnw?|gradlew?|rails|rake|mix|dotnet|swift|composer|hatch|playwright|ng|python[\d.]*|ruby|manage\.py)$/;
const TEST_WORD = /(^|[-_:/.])(tests?|spec|nextest|pytest)($|[-_:.])/;
const WRITES = /\s(--write|--fix|-u|--update-?[sS]napshots?)(?=\s|$)/;

/** The command without its launchers, as one line that starts with the program's name. */
export function mainLine({ words }: Command): string {
  let line = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  while (LAUNCHER.test(line)) line = line.replace(LAUNCHER, "");
  return line;
}

/** The commands of a shell text, followed by those of the package scripts, shell scripts and targets that it calls. */
export function commandsBehind(project: Project, source: string, folder = "", depth = 0): Command[] {
  return parseCommands(source, folder).flatMap((command) => {
    const called = depth < DEPTH_MAX ? calledText(project, command) : "";
    return [command, ...(called ? commandsBehind(project, called, command.folder, depth + 1) : [])];
  });
}

function calledText(project: Project, command: Command): string {
  const [program = "", ...args] = mainLine(command).split(" ");
  const [first = "", ...rest] = command.words;
  if (/^(ba)?sh$/.test(first) && /^-\w*c$/.test(rest.at(-2) ?? "")) return rest.at(-1) ?? "";
  const [name = ""] = args.filter((word) => !/^(-|run$)/.test(word));
  if (/^(npm|pnpm|yarn|bun)$/.test(program)) return packageScripts(project, command.folder)[name] ?? "";
  if (/^(make|just)$/.test(program) && /^[\w-]+$/.test(name)) {
    const files = program === "make" ? ["Makefile"] : ["justfile", "Justfile"];
    const rules = files.map((file) => project.read(posix.join(command.folder, file))).join("\n");
    const [, needs = "", body = ""] =
      new RegExp(`^@?${name} *:(?!=)([^#\\n]*).*((?:\\n[ \\t].*)*)`, "m").exec(rules) ?? [];
    const calls = (needs.match(/\S+/g) ?? []).map((need) => `${program} ${need}`);
    return [...calls, body.replace(/^\s+[@-]*/gm, "\n")].join("\n");
  }
  const script = project.read(resolvePath(command.folder, program) ?? "");
  return program.endsWith(".sh") || /^#!.*\b(ba)?sh\b/.test(script) ? script : "";
}

export function packageScripts(project: Project, folder = ""): Record<string, string> {
  try {
    const scripts = Object.entries(JSON.parse(project.read(posix.join(folder, "package.json"))).scripts);
    return Object.assign(Object.create(null), Object.fromEntries(scripts.map(([name, run]) => [name, String(run)])));
  } catch {
    return {};
  }
}

export const rewritesFiles = (command: string): boolean => WRITES.test(command);

/** The script that checks what the named one would rewrite, if the package has one. */
export function checkingScript(scripts: Record<string, string>, name: string): string | undefined {
  const stem = name.replace(/[:-](fix|write|update)$/, "");
  const names = [name, `${stem}:check`, `${stem}-check`, `check:${stem}`, `check-${stem}`, `${stem}:ci`, stem];
  return names.find((one) => scripts[one] && !rewritesFiles(scripts[one]));
}

export function runsTests(project: Project, source: string, folder = ""): boolean {
  return commandsBehind(project, source, folder).some((command) => {
    const [path = "", ...args] = mainLine(command).split(" ");
    const program = posix.basename(path);
    const line = [program, ...args].join(" ");
    if (/skipTests|test\.skip|-x test|--no-run|^(tox|nox) .*-[es] (lint|typ|style|docs)/.test(line)) return false;
    if (/^(mvnw? .*(verify|package|install)|gradlew? .*(build|check)|make check)( |$)/.test(line)) return true;
    if (TEST_RUNNER.test(line) || (path !== "test" && TEST_WORD.test(program))) return true;
    return TASK_RUNNER.test(program) && args.some((word) => TEST_WORD.test(word) && !/^(--tests|db:)/.test(word));
  });
}
