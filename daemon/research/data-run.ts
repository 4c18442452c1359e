import { rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { ResearchStep } from "../../backlog/task.ts";
import { shortCommit } from "../../common/phrases.ts";
import { Tree } from "../../lanes/git/tree.ts";
import { ownerPath } from "../../lanes/sandbox/policy.ts";
import type { NewEvent } from "../../ledger/events/event.ts";
import type { DataRun } from "../../ledger/events/research.ts";
import type { Factory } from "../factory.ts";
import type { JobSite, JobTerms } from "../steps/job-terms.ts";
import { park } from "../tasks/parking-lot.ts";
import { DATA_VARIABLE } from "./briefs.ts";
import { classify } from "./classify.ts";
import { preregistrationPath, resultPath } from "./files.ts";
import { readMeasurement } from "./measurement.ts";
import { hashOf } from "./preregistration.ts";
import { proposalsFor } from "./proposals.ts";
import { closes, readQuestionRecords } from "./record.ts";
import { resultText } from "./result-file.ts";

/** The only way to the data: a job of a question whose preregistration is as it was hashed. Each is counted. */
export async function dataRunTerms(
  factory: Factory,
  { question, step, round }: ResearchStep,
  { task, command, commit, folder }: JobSite,
): Promise<JobTerms> {
  const { ledger, config, paths, clone } = factory;
  const record = readQuestionRecords(ledger).get(question);
  if (!record?.registered || closes(record.verdict)) return { refusal: `The question ${question} is not open` };
  const { rule, hash, commit: landing } = record.registered;
  const path = preregistrationPath(question);
  const tampering = async (at: string): Promise<string | undefined> =>
    hashOf((await new Tree(clone.objects, at).text(path)) ?? "") === hash
      ? undefined
      : `${path} is no longer as it was preregistered. Put back the version of ${shortCommit(landing)}`;
  const refusal = await tampering(commit);
  if (refusal) return { refusal };

  const data = config.research.data.map((name) => ownerPath(paths, name));
  const run: DataRun = { number: record.runs.length + 1, task, command, commit, startedAt: Date.now() };
  return {
    env: { [DATA_VARIABLE]: data.join(delimiter) },
    // The worktree is read-only, so no copy of the data can land, or wait there for the next job.
    access: { readable: [...data, folder] },
    opening: [{ kind: "research.run", question, run }],
    async close(outcome, output) {
      const ended = { ...run, outcome, measurement: readMeasurement(output) };
      const events: NewEvent[] = [{ kind: "research.run", question, run: ended }];
      if (step !== "measure" || outcome !== "passed") return { events };
      // A long run may have outlasted what is known of the branch.
      await factory.trunk.sync();
      const failure = await tampering(factory.head);
      if (failure) return { events, failure };
      const result = classify(rule, ended.measurement);
      const file = join(folder, resultPath(question, round));
      rmSync(file, { force: true });
      writeFileSync(file, resultText({ sha256: hash, commit: landing }, result, [...record.runs, ended]));
      for (const text of proposalsFor(question, result)) park(factory, task, text, `the research question ${question}`);
      return { events: [...events, { kind: "research.classified", question, round, run: run.number, result }] };
    },
  };
}
