import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import type { Task } from "../../backlog/task.ts";
import { UserError } from "../../common/errors.ts";
import { socketPath } from "../../daemon/control/address.ts";
import { checkCandidate } from "../../daemon/control/check.ts";
import { DESK_VARIABLE, type Reply, type Request } from "../../daemon/control/requests.ts";
import type { Factory } from "../../daemon/factory.ts";
import { candidateOf } from "../../daemon/plan/candidates.ts";
import { researchRule } from "../../daemon/research/contract-rule.ts";
import { park } from "../../daemon/tasks/parking-lot.ts";
import { checkContract } from "../../gates/contract/check.ts";
import type { Access } from "../process/process.ts";
import { serve } from "../socket/socket.ts";
import type { Lane } from "../workspace/task-worktree.ts";

export interface Desk {
  env: Record<string, string>;
  access: Access;
  /** While a builder waits for an answer, its silence is not its own. */
  isServing: () => boolean;
  close: () => Promise<void>;
}

const JOBS_PER_TASK = 10;
let desksOpened = 0;

const shimFolder = ({ paths }: Factory): string => join(paths.state, "bin");

/** Puts this very Nightmill on the builders' PATH. */
export function writeShim(factory: Factory): void {
  const argv = [process.execPath, factory.program];
  mkdirSync(shimFolder(factory), { recursive: true });
  writeFileSync(join(shimFolder(factory), "nightmill"), `#!/bin/sh\nexec ${quote(argv)} "$@"\n`, { mode: 0o755 });
  if (process.platform === "win32")
    writeFileSync(join(shimFolder(factory), "nightmill.cmd"), `@"${argv.join('" "')}" %*\r\n`);
}

/** The one socket that a builder can reach. It speaks for that builder's task alone, and only during its turn. */
export async function openDesk(factory: Factory, task: Task, lane: Lane): Promise<Desk> {
  const path = socketPath(factory.runtimeFolder, `desk-${++desksOpened}`);
  let serving = 0;
  const close = await serve(path, (request, signal) => {
    serving += 1;
    return attend(factory, task, lane, request, signal).finally(() => {
      serving -= 1;
    });
  });
  const access = { readable: [path, dirname(factory.program), process.execPath], path: [shimFolder(factory)] };
  return { env: { [DESK_VARIABLE]: path }, access, isServing: () => serving > 0, close };
}

async function attend(factory: Factory, task: Task, lane: Lane, request: Request, signal: AbortSignal): Promise<Reply> {
  const { ledger, clone, config } = factory;
  const record = ledger.task(task.id);
  if (request.kind === "note") return { exit: 0, text: park(factory, task.id, String(request.text), task.id) };
  if (request.kind === "job" && record) {
    const command = String(request.command).trim();
    if (!command) throw new UserError('Give the command, as in: nightmill job "npm run crawl"');
    if (record.job) throw new UserError("A job is waiting already. End your turn to let it run.");
    if (record.jobs >= JOBS_PER_TASK)
      throw new UserError(`A task may hand off ${JOBS_PER_TASK} jobs, and this one has.`);
    ledger.append({ kind: "job.requested", task: task.id, job: { command, repeatable: request.repeatable === true } });
    return {
      exit: 0,
      text: "The job will run on your work as you leave it. End your turn now; you are resumed with the result.",
    };
  }
  const work = request.kind === "check" && (await lane.keepWork());
  if (!record || !work) throw new UserError("Only check, note and job answer in a lane.");
  const contract = await checkContract({ objects: clone.objects, ...work, task, config, extraRule: researchRule });
  if (!contract.passed) return { exit: 1, text: `The change breaks its contract:\n${contract.evidence}` };
  return checkCandidate(factory, candidateOf(record, work, task, factory.facts()), signal);
}
