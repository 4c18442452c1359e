import type { ContractInput, Violation } from "../../gates/contract/contract.ts";
import { MODES } from "../../lanes/git/objects.ts";
import type { Tree } from "../../lanes/git/tree.ts";
import { preregistrationPath, productOf } from "./files.ts";

// Some file systems ignore case.
const SEALED = /^research\/([^/]+)\/(preregistration\.yaml|result-\d+\.txt)$/i;

/** Preregistrations and results are written once, each by its own step. No `scope:` allows more. */
export async function researchRule(
  { task, config }: ContractInput,
  paths: string[],
  before: Tree,
  after: Tree,
): Promise<Violation[]> {
  const own = task.research && productOf(task.research);
  const violations: Violation[] = [];
  for (const path of paths) {
    const question = SEALED.exec(path)?.[1];
    if (!question || (path === own && (await isUnwritten(path, before)))) continue;
    if (config.research.data.length === 0 && !(await before.entry(preregistrationPath(question)))) continue;
    const message = "is a research record, which only its own step writes, and only once. Undo that change.";
    violations.push({ rule: "sealed", path, message });
  }
  if (!own || task.research?.step !== "preregister" || !(await after.entry(own))) return violations;
  const problems = await problemsOf(own, after);
  return [
    ...violations,
    ...problems.map((problem) => ({ rule: "preregistration", path: own, message: `is not valid: ${problem}` })),
  ];
}

/** A preregistration that the owner began by hand may be completed. */
const isUnwritten = async (path: string, tree: Tree): Promise<boolean> =>
  path.endsWith(".yaml") ? (await problemsOf(path, tree)).length > 0 : !(await tree.entry(path));

async function problemsOf(path: string, tree: Tree): Promise<string[]> {
  const text = (await tree.entry(path))?.mode === MODES.link ? undefined : await tree.text(path);
  if (text === undefined) return ["it must be an ordinary text file"];
  return (await import("./preregistration.ts")).readPreregistration(text).problems;
}
