import { parse } from "unbash";
import { resolvePath } from "../../../../gates/contract/commands.ts";
import { splitStatements } from "../ci/statements.ts";
import { packageScripts } from "../commands.ts";
import type { Project } from "../project.ts";
import { findRunner, type RunnerCall } from "./runners.ts";

const DEPTH_MAX = 4;
const SCRIPT_CALL =
  /^(npm|pnpm|yarn|bun)(?: -s| --silent)?( run| run-script)?(?: -s| --silent| --if-present)* ([^-\s]\S*)/;

export interface Word {
  /** As it was written, with its quotes. */
  text: string;
  value: string;
}

/** A statement that runs before the tests. */
export interface Step {
  text: string;
  folder: string;
}

/** A call of a test runner, in a gate or in the package scripts behind it. */
export interface TestRun extends RunnerCall {
  words: Word[];
  folder: string;
  before: Step[];
  /** The gate's own statement that leads to it. */
  site: Step & { at: number };
  isInScript: boolean;
  /** What must be put between that statement and further flags. Undefined if they would not reach the runner. */
  separator?: string;
}

/** The runs that a shell text reaches by plain steps. A loop, a pipe or a workspace-wide command hides its own. */
export function findTestRuns(project: Project, source: string, start = "", depth = 0): TestRun[] {
  const runs: TestRun[] = [];
  const before: Step[] = [];
  let folder: string | undefined = start;
  let at = 0;
  for (const { text } of splitStatements(source, false) ?? []) {
    if (folder === undefined) break;
    const site = { text, folder, at: source.indexOf(text, at) };
    if (site.at >= 0) at = site.at + text.length;
    const words = wordsOf(text);
    for (const run of runsOf(project, site, words, depth)) runs.push({ ...run, before: [...before, ...run.before] });
    before.push({ text, folder });
    if (words[0]?.value === "cd")
      folder = words[1]?.text.includes("$") ? undefined : resolvePath(folder, words[1]?.value ?? "");
  }
  return runs;
}

function runsOf(project: Project, site: TestRun["site"], words: Word[], depth: number): TestRun[] {
  const { text, folder } = site;
  if (/^\(.*\)$/s.test(text) && site.at >= 0) {
    const inner = findTestRuns(project, text.slice(1, -1), folder, depth);
    return inner.map((run) => ({
      ...run,
      site: { ...run.site, at: run.site.at < 0 ? -1 : site.at + 1 + run.site.at },
    }));
  }
  const values = words.map(({ value }) => value);
  const inScript = depth < DEPTH_MAX ? runsOfScript(project, site, words, depth) : undefined;
  if (inScript) return inScript;
  const call = findRunner(values);
  if (!call) return [];
  // After `--` a flag is read as a file, and `npm exec` keeps the flags for itself.
  const takesFlags = !values.slice(call.argsAt).includes("--") && !values.includes("npm");
  return [{ ...call, words, folder, before: [], site, isInScript: false, separator: takesFlags ? "" : undefined }];
}

function runsOfScript(project: Project, site: TestRun["site"], words: Word[], depth: number): TestRun[] | undefined {
  const { folder } = site;
  const values = words.map(({ value }) => value);
  const programAt = values.findIndex((value) => !/^(\w+=|(cross-)?env$)/.test(value));
  // A coverage tool passes the rest of its line on.
  const isCovered = /^(nyc|c8)$/.test(values[programAt] ?? "");
  const managerAt = isCovered ? values.findIndex((value) => /^(npm|pnpm|yarn|bun)$/.test(value)) : programAt;
  if (managerAt < 0) return undefined;
  const line = words
    .slice(managerAt)
    .map(({ text }) => text)
    .join(" ");
  const [call = "", manager, verb, name = ""] = SCRIPT_CALL.exec(line) ?? [];
  const scripts = packageScripts(project, folder);
  const isBuiltIn = !verb && (manager === "npm" ? name !== "test" : manager === "bun" && name === "test");
  if (!manager || isBuiltIn || scripts[name] === undefined) return undefined;
  const rest = line.slice(call.length).replace(/^( -s| --silent| --if-present)+(?= |$)/, "");
  const hasDashes = /^ --( |$)/.test(rest);
  // npm's own flags may choose other packages.
  if (manager === "npm" && rest && !hasDashes) return [];
  const script = scripts[name] + (hasDashes && manager !== "pnpm" ? rest.slice(3) : rest);

  const variables = words.slice(0, programAt).filter(({ value }) => value.includes("="));
  const hook = scripts[`pre${name}`] ?? "";
  const before = [
    ...variables.map(({ text }) => `export ${text}`),
    ...(/\bcd /.test(hook) ? [`(${hook})`] : (splitStatements(hook, false) ?? []).map(({ text }) => text)),
  ].map((text) => ({ text, folder }));
  return findTestRuns(project, script, folder, depth + 1).map((run) => {
    const isLast = run.site.at >= 0 && script.slice(run.site.at + run.site.text.length).trim() === "";
    // Only npm passes a second `--` on.
    const reaches = isLast && run.separator !== undefined && (manager === "npm" || run.separator === "");
    const separator = reaches ? `${manager === "npm" && !hasDashes ? " --" : ""}${run.separator}` : undefined;
    return { ...run, before: [...before, ...run.before], site, isInScript: true, separator };
  });
}

/** The words of one simple command. None for anything else, or for a command with a redirection. */
export function wordsOf(text: string): Word[] {
  const [statement, ...others] = parse(text).commands;
  const node = statement?.command;
  if (node?.type !== "Command" || statement?.background || others.length > 0 || node.redirects.length > 0) return [];
  return [...node.prefix, ...(node.name ? [node.name] : []), ...node.args].map((word) => {
    const written = text.slice(word.pos, word.end);
    return { text: written, value: word.type === "Word" ? word.value : written };
  });
}
