import { posix } from "node:path";
import { parseCommands } from "../../../../gates/contract/commands.ts";
import { checkingScript, commandsBehind, mainLine, packageScripts } from "../commands.ts";
import type { Project } from "../project.ts";
import { BUNDLE_INSTALL } from "../recipes/ruby.ts";
import { PIP_INSTALL, problemOf, type Role, roleOf } from "./classify.ts";
import type { Job, Problem, Step } from "./job.ts";
import { type Installed, missingProgram } from "./programs.ts";
import { HOST_VARIABLES, type Piece } from "./script-text.ts";
import { composeContainers } from "./services.ts";
import { splitStatements } from "./statements.ts";

const SETS_VARIABLE = /^echo (["']?)([^\n]*)\1 *>> *"?\$\{?GITHUB_(ENV|PATH)\}?"?$/;
const CHECKING_FORMS: [RegExp, string][] = [
  [/(\bprettier\b.*) (--write|-w)(?= |$)/, "$1 --check"],
  [/(\b(?:eslint|stylelint|ruff|biome|golangci-lint)\b.*?) --(fix|write)( --unsafe)?(?= |$)/, "$1"],
  [/(\b(?:jest|vitest)\b.*) (-u|--update|--updateSnapshot)(?= |$)/, "$1"],
];

/** The statements of a step that can run here, or why the step cannot. Adds what it installs to `installed`. */
export function readStep(project: Project, job: Job, step: Step, before: Piece[], installed: Installed) {
  const { shell } = step;
  const pieces: Piece[] = [];
  const skipped: { text: string; reason: string }[] = [];
  const outcome = (problem?: Problem) => ({ pieces, skipped, problem });
  const statements = splitStatements(step.run, shell.pipefail);
  if (step.problem || !statements) return outcome(step.problem ?? { reason: "is not valid shell", drops: "step" });

  for (const { text: written, isPlain } of statements) {
    const earlier = [...before, ...pieces];
    const moves = earlier.filter((piece) => piece.shell === shell && piece.role === "state").map(({ text }) => text);
    const start = posix.join(shell.folder, ".").replace(/^\.$|\/$/, "");
    const folder = parseCommands([...moves, "pwd"].join("\n"), start).at(-1)?.folder ?? start;
    const add = (text: string, role: Role, more: Partial<Piece> = {}) =>
      pieces.push({ text, role, shell, folder, isPlain, isSetup: false, ...more });
    const [, , value, target] = SETS_VARIABLE.exec(written) ?? [];
    const assignment = target === "PATH" ? `PATH=${value}:$PATH` : value?.replace(/^["']|["']$/g, "");
    const exported = assignment?.replace(/=(.*)/s, written.startsWith("echo '") ? "='$1'" : '="$1"');
    const text = exported ? `export ${exported}` : intoWorktree(job, checkingForm(project, job, written, folder));
    const commands = parseCommands(text, folder);
    const lines = commands.map(mainLine);
    const role = roleOf(text, commands);
    const [first] = commands;
    if (role === "noise" || /^docker[ -]compose (down|logs|ps)/.test(text)) continue;
    if (first && /^docker[ -]compose .*\bup\b/.test(text)) {
      const starts = composeContainers(project, folder, first.words);
      if (starts.length > 0) {
        add(text, "noise", { starts });
        continue;
      }
    }

    const direct = commands.map((command) => ({ command, isInScript: false }));
    const behind = commandsBehind(project, text, folder).map((command) => ({ command, isInScript: true }));
    const all = [...direct, ...behind];
    const problem = all.map(({ command, isInScript }) => problemOf(command, isInScript)).find(Boolean);
    const unknown = unknownVariable(text, { ...job.env, ...shell.env }, earlier);
    const isReport = /GITHUB_(OUTPUT|STEP_SUMMARY)/.test(text) && role === "prepare";
    if (isReport) continue;
    if (problem?.drops === "command") {
      installed.dropped += ` ${text}`;
      skipped.push({ text, reason: problem.reason });
      continue;
    }
    if (problem) return outcome(problem);
    if (unknown) return outcome({ reason: `only CI knows the value of ${unknown}`, drops: "step" });
    installed.hasVenv ||= lines.some((line) => PIP_INSTALL.test(line) || line.startsWith("venv "));
    const missing = all.map((one) => missingProgram(project, one.command, installed, one.isInScript)).find(Boolean);
    // Without an install, the checks after it cannot pass.
    if (missing)
      return outcome({ reason: `${missing} is not installed here`, drops: role === "install" ? "rest" : "step" });
    if (role === "install") installed.kept += ` ${text}`;

    const isEarly = !earlier.some((piece) => piece.role === "check");
    const isTracked = !folder || project.files.some((file) => file.startsWith(`${folder}/`));
    const isSetup = role === "install" ? isEarly || (isTracked && !/dist\/|\.whl/.test(text)) : isEarly;
    // A gate has a /tmp and a home of its own, so what `setup` puts there is lost.
    const staysInTree = role === "install" || !/[ >]["']?[/~$]/.test(text);
    add(text, role, { isSetup: isSetup && staysInTree && /install|prepare/.test(role), isJobWide: Boolean(exported) });
  }
  return outcome();
}

/** A variable that CI sets, or a secret from its settings, which the job does not define. */
function unknownVariable(text: string, env: Record<string, string>, earlier: Piece[]): string | undefined {
  const isDefined = (name: string) =>
    name in HOST_VARIABLES ||
    [text, ...earlier.map((piece) => piece.text)].some(
      (one) => one.includes(`${name}=`) && !one.includes(`=$${name}`),
    ) ||
    (name in env && !/\$\{?CI_(?!PROJECT_DIR)/.test(env[name] ?? ""));
  const names = [...text.matchAll(/\$\{?(\w+)\b(?!:?-)/g)].map(([, name]) => name ?? "");
  return names.find((name) => /^(GITHUB|RUNNER|CI|GITLAB)_|TOKEN|SECRET|PASSWORD|_KEY/.test(name) && !isDefined(name));
}

/** These install outside the project by default, where the sandbox cannot write. */
function intoWorktree(job: Job, text: string): string {
  if (text.startsWith("poetry install")) return `POETRY_VIRTUALENVS_IN_PROJECT=true ${text}`;
  if (text.startsWith("uv pip install")) return text.replace(" --system", "");
  const hasPath = job.steps.some(({ run }) => /bundle .*(path|deployment)/.test(run));
  return hasPath ? text : text.replace(/^bundle install/, BUNDLE_INSTALL);
}

/** The variant of a command that checks and does not rewrite. A job that looks at the diff needs the rewriting. */
function checkingForm(project: Project, job: Job, text: string, folder: string): string {
  if (job.steps.some(({ run }) => /\bgit (diff|status)/.test(run))) return text;
  const [, manager, name] = /^(npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$/.exec(text) ?? [];
  const script = name && checkingScript(packageScripts(project, folder), name);
  if (script && script !== name) return `${manager} run ${script}`;
  return CHECKING_FORMS.reduce((line, [pattern, form]) => line.replace(pattern, form), text);
}
