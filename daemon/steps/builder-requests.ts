import type { Task } from "../../backlog/task.ts";
import { UserError } from "../../common/errors.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { BuilderRequest } from "../../lanes/executor/builder-socket.ts";
import type { BuilderReply } from "../../lanes/executor/executor.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import type { TaskRun } from "../../lanes/workspace/workspace.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { activeStateOf } from "../../ledger/records/task-state.ts";
import type { ParkingLot } from "../tasks/parking-lot.ts";
import { type BuilderCheckNeeds, checkBuildersWork } from "./builder-check.ts";

const JOBS_PER_TASK = 10;

export interface BuilderRequestNeeds extends BuilderCheckNeeds {
  parkingLot: ParkingLot;
}

/** Answers `nightmill check`, `note` and `job` from inside a lane. A builder can speak only for its own task. */
export async function answerBuilder(
  needs: BuilderRequestNeeds,
  task: Task,
  run: TaskRun,
  request: BuilderRequest,
  signal: AbortSignal,
): Promise<BuilderReply> {
  if (request.kind === "note")
    return { exit: 0, text: await needs.parkingLot.park(task.id, { text: request.text, origin: task.id }) };
  if (request.kind === "job") return requestJob(needs.ledger, task.id, request);
  return checkBuildersWork(needs, task, run, request.subject, signal);
}

function requestJob(ledger: Ledger, task: string, request: Extract<BuilderRequest, { kind: "job" }>): Reply {
  const record = ledger.task(task);
  const command = request.command.trim();
  if (!record || !command) throw new UserError('Give the command, as in: nightmill job "npm run crawl"');
  // The command is stored in the ledger.
  if (maskSecrets(command) !== command)
    throw new UserError("The command holds a secret. Read it from its variable or file instead.");
  const state = activeStateOf(record.state);
  if (state.kind === "building" && state.job)
    throw new UserError("A job is waiting already. End your turn to let it run.");
  if (record.sinceRetry.jobs >= JOBS_PER_TASK)
    throw new UserError(`A task may hand off ${JOBS_PER_TASK} jobs, and this one has used them all.`);
  ledger.append({ kind: "job.requested", task, job: { command, repeatable: request.repeatable === true } });
  return {
    exit: 0,
    text: "The job will run on your work as you leave it. End your turn now; you are resumed with the result.",
  };
}
