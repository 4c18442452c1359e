import { posix } from "node:path";
import { commandsBehind } from "../commands.ts";
import type { Project } from "../project.ts";
import { findRunner, RUNNERS, type Runner } from "./runners.ts";
import type { TestRun } from "./test-runs.ts";

/** It has no extension, so that a formatter or linter later in the gate passes it by. */
export const REPORT = ".nightmill-report";

/** Absolute, since a runner may resolve it from a root of its own. */
export const reportFrom = (folder: string, report = REPORT): string =>
  `"$PWD/${posix.relative(`/${folder}`, `/${report}`)}"`;

/** The gate's command, changed so that it names every test. Undefined if that cannot be done safely for all of them. */
export function withReport(
  project: Project,
  run: string,
  runs: TestRun[],
): { run: string; junit?: string } | undefined {
  const commands = commandsBehind(project, run);
  const calls = commands.flatMap(({ words, captured }) => {
    const call = findRunner(words);
    return call ? [{ runner: RUNNERS[call.name] as Runner, args: words.slice(call.argsAt), captured }] : [];
  });
  const runners = calls.length > runs.length ? calls.map(({ runner }) => runner) : runs.map(runnerOf);
  const [first] = runners;
  if (!first) return undefined;
  // A report hides the output, and a second run would overwrite it. Only XML files can share a folder.
  const sharesResults = first.results !== "file" && runners.every(({ results }) => results === first.results);
  if (runners.length > 1 && !sharesResults) return undefined;
  const junit = first.results === "output" ? undefined : REPORT;

  const edited = calls.length > runs.length ? undefined : withFlags(run, runs);
  if (edited) return { run: edited, junit };
  const isAlone = junit ? runners.length === 1 : runners.every((runner) => runner === first);
  const clashes = calls.some(({ args, captured }) => (captured && !junit) || hasClash(first, args));
  if (!first.variable || !isAlone || clashes || runs.some((one) => hasClash(first, argsOf(one)))) return undefined;
  return { run: `export ${first.variable(`$PWD/${REPORT}`)}; ${run}`, junit };
}

function withFlags(source: string, runs: TestRun[]): string | undefined {
  let text = source;
  // From the end, so that the positions of the earlier statements hold.
  for (const [index, run] of [...runs.entries()].reverse()) {
    const { at, text: statement, folder } = run.site;
    const edited = editStatement(run, reportFrom(folder, runs.length > 1 ? `${REPORT}/${index + 1}.xml` : REPORT));
    if (edited === undefined || at < 0) return undefined;
    text = text.slice(0, at) + edited + text.slice(at + statement.length);
  }
  return text;
}

function editStatement(run: TestRun, report: string): string | undefined {
  const { words, argsAt, site, separator, isInScript } = run;
  const runner = runnerOf(run);
  const args = argsOf(run);
  const texts = words.map(({ text }) => text);
  if (run.name === "cargo")
    return isInScript ? site.text : texts.filter((text) => !/^(-q|--quiet)$/.test(text)).join(" ");
  if (hasClash(runner, args)) return runner.results === "output" ? site.text : undefined;
  const flags = runner.flags(report, args);
  if (runner.flagsFirst && !isInScript) return texts.toSpliced(argsAt, 0, ...flags).join(" ");
  if (separator === undefined || (runner.flagsFirst && args.some((word) => !word.startsWith("-")))) return undefined;
  // Some versions of pnpm keep the flags of `pnpm test` for themselves.
  return `${site.text.replace(/(?<=(^| )pnpm) (?=test( |$))/, " run ")}${separator} ${flags.join(" ")}`;
}

const runnerOf = ({ name }: TestRun): Runner => RUNNERS[name];
const argsOf = ({ words, argsAt }: TestRun): string[] => words.slice(argsAt).map(({ value }) => value);
const hasClash = ({ clashes }: Runner, args: string[]): boolean => args.some((word) => clashes?.test(word));
