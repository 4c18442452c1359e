import type { Gate } from "../../config/config.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { applyChanges } from "../../lanes/git/tree-edits.ts";
import type { Work } from "../../ledger/events/task.ts";
import { hasTestName } from "../contract/classify-change.ts";
import type { Candidate } from "../land/candidate.ts";
import type { ProofRun, ProofTree } from "./proof-runner.ts";
import type { Sides, TestEdit } from "./sides.ts";

/** With more test files than this, starting the runner for each would cost more than the whole gate. */
const FILES_MAX = 8;

export type TreeName = "before" | "after" | "oldTests" | "newTests";

/** A change, and the means to run things on its four trees. */
export interface Experiment extends Sides {
  /** The changed test files, if each can be run by itself and nothing else on the test side has changed. */
  separateFiles?: TestEdit[];
  run(gate: Gate, tree: TreeName, file?: string): Promise<ProofRun>;
}

/** Each tree gets the candidate's own message, since a gate may check that. */
export async function createTrees(
  clone: Clone,
  { base, commit }: Work,
  { tests, hasSource }: Sides,
  candidate: Candidate,
): Promise<Record<TreeName, ProofTree>> {
  const { objects } = clone;
  const mix = async (onto: string, version: "withOldTests" | "withNewTests") => {
    if (tests.length === 0) return onto;
    const changes = tests.map((edit) => ({ path: edit.path, after: edit[version] }));
    const tree = await applyChanges(objects, await objects.treeOf(onto), changes);
    return (await clone.createWork(base, tree, candidate.message())).commit;
  };
  const shared = { base, tasks: [candidate.id] };
  return {
    before: { ...shared, commit: base, label: "before the change" },
    after: { ...shared, commit, label: "after the change", repeatsFailure: true },
    oldTests: {
      ...shared,
      commit: hasSource ? await mix(commit, "withOldTests") : base,
      label: "old tests on new code",
      repeatsFailure: true,
    },
    newTests: {
      ...shared,
      commit: await mix(base, "withNewTests"),
      label: tests.length > 0 ? "new tests on old code" : "before the change",
    },
  };
}

/** A helper, fixture or snapshot may bear on any test. */
export function findSeparateFiles(edits: TestEdit[], helpers: Set<string>): TestEdit[] | undefined {
  const standsAlone = ({ path, inline }: TestEdit) => !inline && hasTestName(path) && !helpers.has(path);
  return edits.length <= FILES_MAX && edits.every(standsAlone) ? edits : undefined;
}

/** Whether a run shows that its command really runs tests. */
export const ranAndPassed = ({ passed, tests }: ProofRun): boolean =>
  passed && (tests?.some(({ status }) => status === "passed") ?? true);

export const namesOf = ({ tests = [] }: ProofRun, wanted: "passed" | "failed"): string[] =>
  tests.filter(({ status }) => status === wanted).map(({ name }) => name);
