import { Tree } from "../../gates/contract/tree.ts";
import { folderOf, preregistrationPath, RESULT_NAME, resultPath } from "../../gates/research/files.ts";
import { hashOf, readPreregistration } from "../../gates/research/preregistration.ts";
import type { Preregistration, ResearchEvent } from "../../ledger/research-events.ts";
import type { Factory } from "../factory.ts";
import { classify } from "./classify.ts";
import { runsIn } from "./result-file.ts";

/**
 * Hashes a preregistration as it first landed, whatever has become of the file since.
 * After a ledger was lost, this also learns the question's results from git, and its verdicts from RESEARCH.md.
 */
export async function register(factory: Factory, task: string, question: string): Promise<void> {
  const { ledger, clone, queueFiles, head } = factory;
  const sql = "SELECT * FROM events WHERE task = ? AND kind IN ('task.landed', 'task.verified') ORDER BY seq LIMIT 1";
  const commit = ledger.events<"task.landed">(sql, task)[0]?.commit ?? head;
  const path = preregistrationPath(question);
  const text = (await new Tree(clone.objects, commit).text(path)) ?? "";
  const { rule } = readPreregistration(text);
  if (!rule) {
    const reason = `${task} landed in ${commit.slice(0, 7)} without a valid ${path}. Give the question a new id.`;
    ledger.append({ kind: "research.refused", question, reason });
    return;
  }
  const results = await resultsOn(new Tree(clone.objects, head), question, rule);
  const verdicts = queueFiles.wanted.research?.questions.get(question)?.logged ?? [];
  ledger.appendAll([
    { kind: "research.registered", question, rule, hash: hashOf(text), commit },
    ...results,
    ...verdicts.map((verdict) => ({ kind: "research.judged" as const, question, ...verdict })),
  ]);
}

async function resultsOn(tree: Tree, question: string, rule: Preregistration): Promise<ResearchEvent[]> {
  const names = [...(await tree.entries(folderOf(question))).keys()];
  const rounds = names.flatMap((name) => Number(RESULT_NAME.exec(name)?.[1]) || []);
  if (rounds.length === 0) return [];
  const round = Math.max(...rounds);
  const runs = runsIn((await tree.text(resultPath(question, round))) ?? "");
  const last = runs.at(-1);
  return [
    ...runs.map((run) => ({ kind: "research.run" as const, question, run })),
    { kind: "research.classified", question, round, run: last?.number ?? 0, result: classify(rule, last?.measurement) },
  ];
}
