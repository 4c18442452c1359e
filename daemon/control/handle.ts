import { Failure, UserError } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import type { Reply } from "../../lanes/socket/client.ts";
import { deployReplies } from "../deploy/command.ts";
import { checkLive } from "../live-check/run.ts";
import type { Loop } from "../loop.ts";
import { type Step, taskIdOf } from "../plan/step.ts";
import type { Repository } from "../repository.ts";
import { approveProposedPlan } from "../split/answers.ts";
import { allStepsOf } from "../split/stage.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { checkBase, checkCheckout } from "./check.ts";
import { landBranch, NO_ANSWER } from "./land.ts";
import { interpretCommand } from "./ledger-commands.ts";
import { reload } from "./reload.ts";
import { isLedgerCommand } from "./request-kinds.ts";
import type { GateCommand, LedgerCommand, Request } from "./requests.ts";
import { revertTask } from "./revert.ts";

/** Answers a request on the owner's socket. The daemon does not end by itself while it does. */
export function handleRequest(
  repository: Repository,
  loop: Loop,
  request: Request,
  signal: AbortSignal,
): Promise<Reply> {
  log.info({ request: request.kind, task: "task" in request ? request.task : undefined }, "request received");
  const reply = dispatch(repository, loop, request, signal);
  loop.track(reply.catch((error) => log.info({ request: request.kind, err: error }, "request refused")));
  return reply;
}

async function dispatch(repository: Repository, loop: Loop, request: Request, signal: AbortSignal): Promise<Reply> {
  await repository.backlog.refresh();
  if (isLedgerCommand(request)) return record(repository, loop, request);
  switch (request.kind) {
    case "stop":
      if (!request.now) {
        loop.drain("you stopped it");
        return { exit: 0, text: "Stopping once what is running has finished." };
      }
      loop.halt("you stopped it");
      return { exit: 0, text: "Stopping now; unfinished work is kept." };
    case "reload":
      return reload(repository, loop.steps);
    case "config":
      return { exit: 0, text: JSON.stringify(repository.config) };
    case "added":
      repository.backlog.skipEditDelay(request.task);
      return { exit: 0, text: "" };
    default:
      return runGateCommand(repository, loop, request as GateCommand, signal);
  }
}

async function record(
  { ledger, paths, backlog, config }: Repository,
  { steps }: Loop,
  command: LedgerCommand,
): Promise<Reply> {
  const isOfPlan = command.kind === "approve" && approveProposedPlan(command.task, ledger, backlog.snapshot);
  const task = "task" in command && !isOfPlan ? resolveTask(command.task, ledger, backlog.snapshot) : undefined;
  const tasks = task ? [task, ...allStepsOf(task, backlog.snapshot).map(({ id }) => id)] : [];
  // A cancel is then either in time or plainly too late.
  await steps.untilNone((step) => step.kind === "land" && step.tasks.some((id) => tasks.includes(id)));
  const { event, others = [], text, editFiles } = interpretCommand(command, ledger, backlog.snapshot, config);
  editFiles?.(paths.checkout);
  ledger.append(event, ...others);
  if (event.kind === "task.cancelled") {
    const isOfTask = (step: Step) => tasks.includes(taskIdOf(step) ?? "");
    steps.stop(isOfTask);
    // The reply waits, so that a `retry` which follows finds the work saved.
    await steps.untilNone(isOfTask);
  }
  return { exit: 0, text };
}

async function runGateCommand(
  repository: Repository,
  loop: Loop,
  command: GateCommand,
  signal: AbortSignal,
): Promise<Reply> {
  const { ledger, trunk, config, deployRequests } = repository;
  if (command.kind === "deploy" && !config.deploy)
    throw new UserError("nightmill.yaml has no `deploy`. Add one, such as `deploy: { run: ./deploy.sh }`.");
  const worksOffline = command.kind === "check" || command.kind === "propose" || command.kind === "triage";
  if (!(await trunk.sync()) && !worksOffline) throw new Failure(ledger.factory.incidents.remote?.reason);
  switch (command.kind) {
    case "check":
      return checkCheckout(repository, signal);
    case "check-base":
      return checkBase(repository, signal);
    case "check-live":
      return checkLive(repository, command, signal);
    case "propose":
      return asJson(await (await import("../split/propose.ts")).propose(repository, command, signal));
    case "triage":
      return asJson(await (await import("../split/triage.ts")).triage(repository, command, signal));
    case "land":
      return landBranch(repository, command.branch ?? "HEAD", signal);
    case "revert":
      return revertTask(repository, command.task, signal);
    case "deploy": {
      const isDeploying = loop.steps.all.some(({ kind }) => kind === "deploy");
      const replyTo = deployReplies(ledger, isDeploying);
      const refusal = replyTo();
      if (refusal) return refusal;
      deployRequests.add(command);
      loop.wake();
      return (await ledger.until(replyTo, signal).finally(() => deployRequests.delete(command))) ?? NO_ANSWER;
    }
  }
}

const asJson = (result: unknown): Reply => ({ exit: 0, text: JSON.stringify(result) });
