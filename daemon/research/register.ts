import { shortCommit } from "../../common/format.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { Tree } from "../../lanes/git/tree.ts";
import type { DataRun, Preregistration, ResearchEvent } from "../../ledger/events/research.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { StepOf } from "../plan/step.ts";
import type { Facts } from "../plan/world.ts";
import { classify } from "./classify.ts";
import { preregistrationPath, questionFolder, RESULT_NAME, resultPath } from "./files.ts";
import { hashOf, readPreregistration } from "./preregistration.ts";
import { readResult } from "./result-file.ts";

/**
 * Hashes a preregistration as it first landed, whatever has become of the file since.
 * After a ledger was lost, this also learns the question's results from git, and its verdicts from RESEARCH.md.
 */
export async function register(
  needs: { ledger: Ledger; objects: Objects; facts(): Facts },
  { id: task, question, head }: StepOf<"register">,
): Promise<void> {
  const { ledger, objects } = needs;
  const sql = "SELECT * FROM events WHERE task = ? AND kind IN ('task.landed', 'task.verified') ORDER BY seq LIMIT 1";
  const result = await lastResult(new Tree(objects, head), question);
  // A file that the owner wrote has no landing of its own, so only a result can say which version held.
  const measuredBy = result?.commit && (await objects.info(result.commit))?.oid;
  const commit = measuredBy ?? ledger.events<"task.landed">(sql, task)[0]?.commit ?? head;
  const path = preregistrationPath(question);
  const text = (await new Tree(objects, commit).text(path)) ?? "";
  const { rule } = readPreregistration(text);
  if (!rule) {
    const reason = `${task} landed in ${shortCommit(commit)} without a valid ${path}. Give the question a new id.`;
    ledger.append({ kind: "research.refused", question, reason });
    return;
  }
  const verdicts = needs.facts().backlog.research?.questions.get(question)?.logged ?? [];
  ledger.appendAll([
    { kind: "research.registered", question, rule, hash: hashOf(text), commit },
    ...(result ? eventsOf(result, question, rule) : []),
    ...verdicts.map((verdict) => ({ kind: "research.judged" as const, question, ...verdict })),
  ]);
}

interface LandedResult {
  round: number;
  runs: DataRun[];
  /** Of the preregistration that it was measured by. */
  commit?: string;
}

async function lastResult(tree: Tree, question: string): Promise<LandedResult | undefined> {
  const names = [...(await tree.entries(questionFolder(question))).keys()];
  const round = Math.max(0, ...names.map((name) => Number(RESULT_NAME.exec(name)?.[1] ?? 0)));
  if (round === 0) return undefined;
  const file = readResult((await tree.text(resultPath(question, round))) ?? "");
  return { round, runs: file?.runs ?? [], commit: file?.preregistration.commit };
}

function eventsOf({ round, runs }: LandedResult, question: string, rule: Preregistration): ResearchEvent[] {
  const last = runs.at(-1);
  return [
    ...runs.map((run) => ({ kind: "research.run" as const, question, run })),
    { kind: "research.classified", question, round, run: last?.number ?? 0, result: classify(rule, last?.measurement) },
  ];
}
