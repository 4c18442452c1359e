import { realpath } from "node:fs/promises";
import { stripVTControlCharacters } from "node:util";
import { plainText } from "../../common/plain-text.ts";
import { readCargo } from "./cargo.ts";
import { excerptOf } from "./excerpt.ts";
import { readGo } from "./go.ts";
import { readJest } from "./jest.ts";
import { readJunit } from "./junit.ts";
import { tidyMessage } from "./message.ts";
import { readRegularFile, readReport } from "./report-files.ts";
import type { TestResult } from "./result.ts";
import { readTap } from "./tap.ts";

export { removeTestReport } from "./report-files.ts";
export type { TestResult } from "./result.ts";

/** More could not be shown, and results are kept in memory. */
const MESSAGES_MAX = 100;

interface FinishedRun {
  /** The worktree. */
  folder: string;
  /** The report's path in it: JUnit XML, TAP, Jest's JSON, or a folder of *.xml. */
  junit?: string | undefined;
  logFile: string;
}

/** The result of each test, from the report or else from the log. Undefined if the runner does not tell. */
export async function readTestResults({ folder, junit, logFile }: FinishedRun): Promise<TestResult[] | undefined> {
  try {
    const reported: TestResult[][] = [];
    for (const text of junit ? await readReport(folder, junit) : []) reported.push(await parseReport(text));
    let results = reported.flat();
    if (results.length === 0) results = await parseOutput(await readRegularFile(logFile));
    return results.length > 0 ? tidyResults(results, await relativeTo(folder)) : undefined;
  } catch {
    // A report that is cut off or malformed tells nothing.
    return undefined;
  }
}

/** The part of a failed run's log that says most about why. */
export async function readExcerpt({ folder, logFile }: FinishedRun): Promise<string> {
  const relative = await relativeTo(folder);
  return excerptOf(relative(plainText(await readRegularFile(logFile))));
}

async function parseReport(whole: string): Promise<TestResult[]> {
  const text = whole.trimStart();
  if (text.startsWith("<")) return readJunit(text);
  return text.startsWith("{") ? readJest(text) : parseOutput(text);
}

async function parseOutput(text: string): Promise<TestResult[]> {
  const lines = stripVTControlCharacters(text).split(/\r?\n/);
  return [...(await readTap(lines)), ...readCargo(lines), ...readGo(lines)];
}

function tidyResults(results: TestResult[], relative: (text: string) => string): TestResult[] {
  let failures = 0;
  return results.map(({ name, status, message, file }) => {
    const test = { name: relative(name), status };
    if (status !== "failed" || ++failures > MESSAGES_MAX) return test;
    return { ...test, message: tidyMessage(relative(message ?? "")), file: file && relative(file) };
  });
}

// Two runs are compared by name, and need not have had the same worktree. A builder has yet another.
async function relativeTo(folder: string): Promise<(text: string) => string> {
  const real = await realpath(folder).catch(() => folder);
  const relative = (text: string, top: string) =>
    text.replaceAll(`file://${top}/`, "").replaceAll(`${top}/`, "").replaceAll(top, ".");
  return (text) => [real, folder].reduce(relative, text);
}
