import * as z from "zod";
import type { Task } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import type { Prompt } from "../../gates/review/prompts.ts";
import { bullets, section } from "../../lanes/executor/prompt.ts";
import type { PlanRefusal } from "../../ledger/events/split.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";

/** The most steps in the plan of one line, and the most lines from one goal or document. */
export const STEPS_MAX = 12;
export const PROPOSED_LINES_MAX = 50;

// Strict structured output wants every key present; a program may leave out what is empty.
const listOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value ?? [], z.array(item));
const id = z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string());
const step = z.strictObject({
  id,
  title: z.string(),
  details: z.preprocess((value) => value ?? "", z.string()),
  after: listOf(id),
  scope: listOf(z.string()),
  checks: listOf(z.string()),
});
export const planAnswer = z.object({ steps: z.array(step) });
export type AnsweredStep = z.output<typeof step>;

const plannerPrompt = (job: string, most: number, scopeRule: string): Prompt<unknown> => ({
  role: "planner",
  answer: planAnswer,
  instructions: `You are the planner in an unattended factory. ${job} The current folder holds the repository: read what you need, and change nothing. Nobody can answer you now.

Each step goes to a builder who sees the repository and that step, and lands as one commit that must pass the gates by itself. So keep a step small, give it its own tests, and leave the project working after it. Together the steps must do all that is asked, and nothing else. Use as few as that allows, and at most ${most}.
- id: a short name, unique in the plan.
- title: one imperative line, fit to be a commit's subject, in the language of the request.
- details: what the builder cannot guess: files, names that other steps rely on, and how to tell that it is done.
- after: the ids of the steps that must land first. Steps that do not wait for each other are built side by side.
- scope: ${scopeRule}
- checks: one-line shell commands that must pass once the step is built, beyond the gates. Often none.`,
});

export const SPLIT_LINE = plannerPrompt(
  "Split the task below into steps.",
  STEPS_MAX,
  "globs from the repository's root for all that the step may change, its tests included, or none if you cannot tell. They must lie inside the task's own scope. Do not name CI files, or the configs of tests and linters, unless that scope does.",
);

export const PROPOSE_LINES = plannerPrompt(
  "Turn the goal, document or list below into steps. Leave out what the repository does already, what the backlog has already, and what the text marks as done or not wanted.",
  PROPOSED_LINES_MAX,
  "leave it empty.",
);

export const describeGates = ({ gates }: Config): string[] =>
  section("Gates", bullets(gates.map(({ name, run }) => `${name}: ${run}`)));

export function describeRefusal(refusal: PlanRefusal | undefined): string[] {
  if (!refusal) return [];
  const told = [refusal.reason, ...(refusal.output ? ["The answer was:", refusal.output] : [])];
  return section("Your last answer was refused. Correct it", told);
}

/** All that a planner is told of a line. */
export function describeLine(task: Task, record: TaskRecord, config: Config): string {
  const { title, details, scope, checks, artifacts, goal } = task;
  const contract = [
    ...[scope, goal?.scope ?? []].flatMap((globs) => (globs.length > 0 ? `Its scope: ${globs.join(", ")}` : [])),
    ...checks.map((check) => `After the last step, this must pass: ${check}`),
    ...artifacts.map((artifact) => `After the last step, this file must exist: ${artifact}`),
  ];
  const tooBig = record.split?.isTooBig ? [record.summary ?? "It gave no reason."] : [];
  return [
    ...describeGates(config),
    ...section("The goal that this task is one step of", goal ? [goal.title, goal.details].filter(Boolean) : []),
    ...section("Task", [title, details, task.section && `(Listed under: ${task.section})`].filter(Boolean)),
    ...section("Contract", bullets(contract)),
    ...section("A builder found it too big for one change. None of its work is in the repository", tooBig),
    ...section("From the owner", bullets(record.ownerNotes?.map(({ text }) => text) ?? [])),
    ...describeRefusal(record.split?.refusals?.at(-1)),
  ].join("\n\n");
}
