import { posix } from "node:path";
import { findFreeId, normalizeTitle } from "../../backlog/ids.ts";
import type { PlannedTask, TaskLine } from "../../backlog/task.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import { bullets, section } from "../../lanes/executor/prompt.ts";
import { meteredUsd } from "../../ledger/events/agent-run.ts";
import type { PlanRefusal } from "../../ledger/events/split.ts";
import { PLANNER_TRIES_MAX } from "../retry/policy.ts";
import { addPlan, isIdTaken, type PlanFileNeeds } from "./add-plan.ts";
import { checkPlan, type PlanRules } from "./check-plan.ts";
import { askForCommand, type CallMade, type CommandNeeds, type Terms } from "./command-call.ts";
import { describeGates, describeRefusal, PROPOSE_LINES, PROPOSED_LINES_MAX, planAnswer } from "./prompts.ts";

const OPEN_LINES_TOLD = 200;

export interface ProposeRequest extends Terms {
  text: string;
  /** The words that the plan is named after. */
  name: string;
}

export interface ProposedPlan {
  /** `nightmill approve` takes it, for all the lines. */
  name: string;
  /** Absent if the planner found nothing to add. */
  file?: string;
  tasks: PlannedTask[];
  /** The titles that were not added, since an open line has them. */
  listed: string[];
  calls: CallMade[];
}

type ProposeNeeds = CommandNeeds & PlanFileNeeds & { trunk: Pick<Trunk, "requireHead"> };

/** For `nightmill plan <file or text>`: has a planner turn the text into `#proposed` lines, and adds them. */
export async function propose(
  needs: ProposeNeeds,
  request: ProposeRequest,
  signal: AbortSignal,
): Promise<ProposedPlan> {
  const rules = rulesFor(needs, request);
  const name = rules.stem;
  const calls: CallMade[] = [];
  let spentUsd = 0;
  let refusal: PlanRefusal | undefined;
  for (let attempt = 1; attempt <= PLANNER_TRIES_MAX; attempt++) {
    const capUsd = request.capUsd - spentUsd;
    if (spentUsd > 0 && capUsd <= 0) break;
    const material = describeRequest(needs, request.text, refusal);
    const question = { prompt: PROPOSE_LINES, material, commit: needs.trunk.requireHead(), attempt };
    const { made, ...answered } = await askForCommand(needs, { agent: request.agent, capUsd }, question, signal);
    calls.push(made);
    spentUsd += meteredUsd(made.usage);
    if (planAnswer.safeParse(answered.answer).data?.steps.length === 0) return { name, tasks: [], listed: [], calls };
    const verdict = await checkPlan(answered, request.agent, rules);
    refusal = verdict.refusal;
    if (!verdict.steps) continue;
    const { tasks, listed } = withoutListed(verdict.steps, needs.backlog.snapshot.ranked);
    if (tasks.length === 0) return { name, tasks, listed, calls };
    const file = await addPlan(needs, { tasks }, [posix.normalize(needs.config.backlog)]).catch((error) => {
      throw new Failure(`${messageOf(error)}\nThe planner's answer is in ${made.log}`);
    });
    return { name, file, tasks, listed, calls };
  }
  throw new Failure(`Nothing was added, since the plan was refused. ${refusal?.reason} (log: ${calls.at(-1)?.log})`);
}

/** Leaves out the tasks that are open lines already. What waited for one of them waits for that line. */
function withoutListed(planned: PlannedTask[], open: TaskLine[]): Pick<ProposedPlan, "tasks" | "listed"> {
  const idsByTitle = new Map(open.map(({ id, title, idInFile }) => [normalizeTitle(title), idInFile ?? id]));
  const lineIds = new Map(planned.map(({ id, title }) => [id, idsByTitle.get(normalizeTitle(title))]));
  return {
    tasks: planned
      .filter(({ id }) => !lineIds.get(id))
      .map((task) => ({ ...task, after: [...new Set(task.after.map((id) => lineIds.get(id) ?? id))] })),
    listed: planned.filter(({ id }) => lineIds.get(id)).map(({ title }) => title),
  };
}

function rulesFor(needs: ProposeNeeds, { name }: ProposeRequest): PlanRules {
  const plans = new Set([...needs.backlog.snapshot.byId.keys()].map((id) => id.split(".", 1)[0]));
  return {
    stepsMax: PROPOSED_LINES_MAX,
    stem: findFreeId(maskSecrets(name), (id) => plans.has(id) || isIdTaken(needs, id)),
    tier: "T2",
    proposed: true,
    isTaken: (id) => isIdTaken(needs, id),
    // These become the owner's own lines, whose scope can allow a protected path, so a model writes none.
    judgeScope: async () => ({ scope: [], faults: [] }),
  };
}

function describeRequest({ config, backlog }: ProposeNeeds, text: string, refusal: PlanRefusal | undefined): string {
  const open = backlog.snapshot.ranked.slice(0, OPEN_LINES_TOLD).map(({ title }) => title);
  return [
    ...describeGates(config),
    ...section("In the backlog already", bullets(open)),
    ...section("What the owner wants", [text]),
    ...describeRefusal(refusal),
  ].join("\n\n");
}
