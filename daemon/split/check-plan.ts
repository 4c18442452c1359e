// Code's verdict on a planner's answer. Nothing that a model wrote reaches a task file but through here.
import { findCycles } from "../../backlog/cycles.ts";
import { findFreeId, numberUntilFree } from "../../backlog/ids.ts";
import { quoted } from "../../backlog/markdown/excerpt.ts";
import { findUnwritable } from "../../backlog/markdown/planned-lines.ts";
import type { PlannedTask } from "../../backlog/task.ts";
import { listSome, toOneLine } from "../../common/format.ts";
import { maskSecrets } from "../../common/secrets.ts";
import { defuse } from "../../gates/land/commit-message.ts";
import type { Answer } from "../../lanes/agents/answer.ts";
import type { PlanRefusal } from "../../ledger/events/split.ts";
import { maskTokens } from "../tasks/task-secrets.ts";
import { type AnsweredStep, planAnswer } from "./prompts.ts";

const TITLE_CHARACTERS = 200;
const DETAILS_CHARACTERS = 4000;
const CHECKS_MAX = 5;
const REASONS_TOLD = 10;
const OUTPUT_CHARACTERS = 20_000;
/** Leaves room in an id for a dot and the step's own name. */
const STEM_CHARACTERS = 32;
const PLAIN_NAME = /^[a-z\d][a-z\d_-]{0,27}$/;

export interface PlanRules extends Pick<PlannedTask, "tier" | "proposed"> {
  stepsMax: number;
  /** Each step's id is this, a dot, and its own name. */
  stem: string;
  isTaken(id: string): boolean;
  /** The scope that a step gets for the one that it asks for, and what is wrong with that. */
  judgeScope(asked: string[]): Promise<{ scope: string[]; faults: string[] }>;
}

export type PlanVerdict = { steps: PlannedTask[]; refusal?: never } | { steps?: never; refusal: PlanRefusal };

export async function checkPlan(
  { answer, answerError }: Answer,
  agent: string,
  rules: PlanRules,
): Promise<PlanVerdict> {
  if (answer === undefined) return { refusal: { agent, reason: maskSecrets(`The planner ${answerError}.`) } };
  const refuse = async (reasons: string[]): Promise<PlanVerdict> => {
    const reason = await mask(reasons.slice(0, REASONS_TOLD).join(" "));
    return { refusal: { agent, reason, output: await mask(JSON.stringify(answer).slice(0, OUTPUT_CHARACTERS)) } };
  };
  const parsed = planAnswer.safeParse(answer);
  if (!parsed.success)
    return refuse(parsed.error.issues.map(({ path, message }) => `${path.join(".") || "The answer"}: ${message}.`));
  const answered = parsed.data.steps;
  const faults = findShapeFaults(answered, rules.stepsMax);
  if (faults.length > 0) return refuse(faults);

  const ids = assignIds(answered, rules);
  const steps: PlannedTask[] = [];
  for (const step of answered) {
    const { scope, faults: ofScope } = await rules.judgeScope(step.scope.map((glob) => glob.trim()));
    const planned: PlannedTask = {
      id: ids.get(step.id) ?? "",
      // These two become the commit's message, where a forge would obey them.
      title: toOneLine(defuse(await mask(step.title))),
      details: defuse(await mask(step.details)),
      tier: rules.tier,
      after: [...new Set(step.after)].flatMap((name) => ids.get(name) ?? []),
      scope,
      checks: await Promise.all(step.checks.map((check) => mask(check.trim()))),
      proposed: rules.proposed,
    };
    const own = [...ofScope, findOversize(planned) ?? findUnwritable(planned) ?? []].flat();
    faults.push(...own.map((fault) => `Step ${quoted(step.id)}: ${fault}`));
    steps.push(planned);
  }
  return faults.length > 0 ? refuse(faults) : { steps };
}

const mask = (text: string): Promise<string> => maskTokens(maskSecrets(text));

function findShapeFaults(steps: AnsweredStep[], stepsMax: number): string[] {
  if (steps.length === 0) return ["The plan has no steps."];
  if (steps.length > stepsMax) return [`The plan has ${steps.length} steps, and may have ${stepsMax}.`];
  const names = steps.map(({ id }) => id);
  const repeated = names.filter((name, at) => names.indexOf(name) < at);
  const unknown = steps.flatMap(({ after }) => after.filter((name) => !names.includes(name)));
  const cycles = findCycles(new Map(steps.map(({ id, after }) => [id, after])));
  return [
    ...repeated.map((name) => `Two steps have the id ${quoted(name)}.`),
    ...unknown.map((name) => `A step waits for ${quoted(name)}, which is not in the plan.`),
    ...cycles.map((cycle) => `The order is circular in ${listSome(cycle.map(quoted))}.`),
  ];
}

function findOversize({ title, details, checks }: PlannedTask): string | undefined {
  if (title.length > TITLE_CHARACTERS) return `Its title is longer than ${TITLE_CHARACTERS} characters.`;
  if (details.length > DETAILS_CHARACTERS) return `Its details are longer than ${DETAILS_CHARACTERS} characters.`;
  return checks.length > CHECKS_MAX ? `It has more than ${CHECKS_MAX} checks.` : undefined;
}

/** An id that any task has ever had is avoided, or the step would be taken for that task. */
function assignIds(steps: AnsweredStep[], { stem, isTaken }: PlanRules): Map<string, string> {
  const prefix = `${[...stem.replace("@", "-")].slice(0, STEM_CHARACTERS).join("").replace(/\.$/, "")}.`;
  const ids = new Map<string, string>();
  const isUsed = (name: string): boolean =>
    name === "lock" || isTaken(prefix + name) || [...ids.values()].includes(prefix + name);
  for (const { id } of steps)
    ids.set(id, prefix + (PLAIN_NAME.test(id) ? numberUntilFree(id, isUsed) : findFreeId(id, isUsed)));
  return ids;
}
