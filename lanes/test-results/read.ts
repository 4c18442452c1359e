import { realpath } from "node:fs/promises";
import { stripVTControlCharacters } from "node:util";
import { readCargo } from "./cargo.ts";
import { readGo } from "./go.ts";
import { readJest } from "./jest.ts";
import { readJunit } from "./junit.ts";
import { readRegularFile, readReport } from "./report-files.ts";
import type { TestResult } from "./result.ts";
import { readTap } from "./tap.ts";

export { removeTestReport } from "./report-files.ts";
export type { TestResult } from "./result.ts";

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
    return results.length > 0 ? await withoutFolder(results, folder) : undefined;
  } catch {
    // A report that is cut off or malformed tells nothing.
    return undefined;
  }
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

// Two runs are compared by name, and need not have had the same worktree.
async function withoutFolder(results: TestResult[], folder: string): Promise<TestResult[]> {
  const real = await realpath(folder).catch(() => folder);
  const relative = (name: string, top: string) =>
    name.replaceAll(`file://${top}/`, "").replaceAll(`${top}/`, "").replaceAll(top, ".");
  return results.map(({ name, status }) => ({ name: [real, folder].reduce(relative, name), status }));
}
