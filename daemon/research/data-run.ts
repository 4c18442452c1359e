import { delimiter } from "node:path";
import type { ResearchStep } from "../../backlog/task.ts";
import { shortCommit } from "../../common/format.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import { Tree } from "../../lanes/git/tree.ts";
import { replaceFileInTree } from "../../lanes/git/tree-edits.ts";
import { resolveConfigPath } from "../../lanes/sandbox/policy.ts";
import { attemptRef, type TaskRun } from "../../lanes/workspace/workspace.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { DataRun } from "../../ledger/events/research.ts";
import type { JobOutcome, Work } from "../../ledger/events/task.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { ParkingLot } from "../tasks/parking-lot.ts";
import { DATA_VARIABLE } from "./briefs.ts";
import { classify } from "./classify.ts";
import { preregistrationPath, resultPath } from "./files.ts";
import { readMeasurement } from "./measurement.ts";
import { hashOf } from "./preregistration.ts";
import { proposalsFor } from "./proposals.ts";
import { closes, readQuestionRecords } from "./record.ts";
import { resultText } from "./result-file.ts";

export interface DataRunNeeds {
  ledger: Ledger;
  config: Config;
  paths: Paths;
  clone: Clone;
  trunk: Pick<Trunk, "sync" | "requireHead">;
  parkingLot: ParkingLot;
}

/** A job's permission to read the outcome data, and what must be recorded in return. */
export interface DataAccess {
  paths: string[];
  env: Record<string, string>;
  /** Recorded with the job's start. */
  started: NewEvent[];
  /** The events are recorded with the job's end. For a measurement, `work` has the result file added. */
  finish(
    outcome: JobOutcome,
    output: string,
    saved?: Work,
  ): Promise<{ events: NewEvent[]; failure?: string; work?: Work }>;
}

/** The only way to the data: a job of an open question whose preregistration is unchanged. Every such job is counted. */
export async function openDataRun(
  { ledger, config, paths, clone, trunk, parkingLot }: DataRunNeeds,
  { question, step, round }: ResearchStep,
  job: { run: TaskRun; command: string; commit: string },
): Promise<DataAccess | { refusal: string }> {
  const record = readQuestionRecords(ledger).get(question);
  if (!record?.registered || closes(record.verdict)) return { refusal: `The question ${question} is not open` };
  const { rule, hash, commit: registeredIn } = record.registered;
  const path = preregistrationPath(question);
  const findTampering = async (commit: string): Promise<string | undefined> =>
    hashOf((await new Tree(clone.objects, commit).text(path)) ?? "") === hash
      ? undefined
      : `${path} is no longer as it was preregistered. Put back the version of ${shortCommit(registeredIn)}`;
  const refusal = await findTampering(job.commit);
  if (refusal) return { refusal };

  const { task } = job.run;
  const data = config.research.data.map((name) => resolveConfigPath(paths, name));
  const run: DataRun = {
    number: record.runs.length + 1,
    task,
    command: job.command,
    commit: job.commit,
    startedAt: Date.now(),
  };
  return {
    paths: data,
    env: { [DATA_VARIABLE]: data.join(delimiter) },
    started: [{ kind: "research.run", question, run }],
    async finish(outcome, output, saved) {
      const ended = { ...run, outcome, measurement: readMeasurement(output) };
      const events: NewEvent[] = [{ kind: "research.run", question, run: ended }];
      if (step !== "measure" || outcome !== "passed" || !saved) return { events };
      // The preregistration may have been changed on the branch during a long run.
      await trunk.sync();
      const failure = await findTampering(trunk.requireHead());
      if (failure) return { events, failure };
      const result = classify(rule, ended.measurement);
      const text = resultText({ sha256: hash, commit: registeredIn }, result, [...record.runs, ended]);
      const work = await addFile(clone, saved, resultPath(question, round), text);
      await clone.objects.setRef(attemptRef(task, job.run.number), work.commit);
      for (const proposal of proposalsFor(question, result))
        await parkingLot.park(task, { text: proposal, origin: `the research question ${question}` });
      return { work, events: [...events, { kind: "research.classified", question, round, run: run.number, result }] };
    },
  };
}

async function addFile(clone: Clone, work: Work, path: string, text: string): Promise<Work> {
  const { objects } = clone;
  const tree = await replaceFileInTree(
    objects,
    await objects.treeOf(work.commit),
    path,
    await objects.write("blob", text),
  );
  return clone.createWork(work.base, tree);
}
