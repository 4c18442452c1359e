import type { Task } from "../../backlog/task.ts";
import { listSome } from "../../common/format.ts";
import type { Gate } from "../../config/config.ts";
import type { Feedback, OwnerNote } from "../../ledger/records/task.ts";

const PROTECTED_NAMED = 40;

/** A task's earlier work, moved onto the branch's head. */
export interface CarriedWork {
  /** Where the next run starts: the head itself if there is no earlier work. It may hold conflict markers. */
  commit: string;
  conflicts: string[];
  /** The commits that are now under the work, each as its id and subject. */
  landedMeanwhile: string[];
}

export interface Briefing {
  task: Task;
  gates: Gate[];
  setup?: string;
  timeLimit: string;
  /** What is protected in this repository, beyond what is protected everywhere. */
  protectedPaths: string[];
  /** In words that follow "The subject must". */
  subjectRule?: string;
  lessons: string[];
  /** The tasks that this one waited for, with what their builders said. */
  prerequisites: { title: string; summary?: string }[];
  /** If it is part of a split line, that line's other steps. */
  otherSteps: { id: string; title: string; isLanded: boolean; summary?: string }[];
  /** What happened in the task's earlier runs, oldest first. */
  earlierRuns: string[];
  /** Whether the worktree holds earlier work. */
  continues: boolean;
  /** Whether the line has changed since the builder last saw it. */
  reworded: boolean;
  carried: CarriedWork;
  /** The output of `setup`, if the earlier work breaks it. */
  setupOutput?: string;
  feedback?: Feedback;
  /** The log of the gate that `feedback` is about. */
  failureLog?: string;
  ownerNotes: OwnerNote[];
}

/** The same for every task, and first, so that a vendor's prompt cache can serve it. */
const RULES = `You are a builder in an unattended factory. Do the one task below in this worktree. Nobody can answer you now.
- Whatever you leave in the worktree is your change. You need not commit, and you cannot push.
- Prove your change: add a test that fails without it and passes with it. Docs need no proof.
- The old tests are run on your code. If the task changes tested behaviour, update them, and a reviewer will look. Never weaken or skip one to get a pass.
- When you think that you are done, run \`nightmill check --subject "<the commit's subject>"\` in place of the gates. It judges your change as landing will, says whether it is proven, and a pass is reused. It may take a few times as long as the gates, so give it a long timeout.
- CI, git hooks, agent instructions, the backlog, and the configs of test runners, linters and type checkers are protected. Change one only if the task cannot be done otherwise, and say why: the change then waits for the owner.
- Stay on the task. Park a side finding with \`nightmill note "<one line>"\`.
- For a script that runs for many minutes, call \`nightmill job "<command>"\` and end your turn. You are resumed with its result.
- If the task is too big for one commit, say so early with the status too-big, and name its parts. It is then split into steps.
- Giving up honestly is welcome, and costs you nothing. Work that only looks done is the worst result.

Your last message goes to the owner and into the commit. Say in a few sentences what the whole change does, and what it leaves undone. End it with these lines:
STATUS: <done, partial, nothing-to-do or too-big>
SUBJECT: <the commit's subject>
If the task is unclear or impossible, add a question that makes sense on its own:
QUESTION: <what the owner must tell you>`;

const ASK_FOR_LESSON =
  "If something that you could have been told would have avoided this, add a last line:\nLESSON: <that>";

const FEEDBACK_HEADINGS: Record<Feedback["kind"], string> = {
  failure: "Why the last attempt failed",
  conflict: "Conflict",
  job: "Your job has ended",
  partial: "The last run left the task partly done. Go on with the rest",
};

export const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [`## ${heading}\n${lines.join("\n")}`] : [];
export const bullets = (items: string[]): string[] => items.map((item) => `- ${item.replaceAll("\n", "\n  ")}`);

/** The whole prompt, for a new conversation. */
export function builderPrompt(briefing: Briefing): string {
  const { gates, lessons, continues, prerequisites, earlierRuns } = briefing;
  return [
    RULES,
    ...section("Gates", bullets(gates.map(({ name, run }) => `${name}: ${run}`))),
    ...section("This repository", bullets(describeRepository(briefing))),
    ...section("Lessons from earlier tasks", bullets(lessons)),
    ...taskSections(briefing.task),
    ...goalSections(briefing),
    ...section("Done already, by the tasks that this one waited for", listWithSummaries(prerequisites)),
    ...section("What was tried before", bullets(earlierRuns)),
    ...section("Earlier work", continues ? ["The worktree holds unfinished work on this task: see `git status`."] : []),
    ...updates(briefing),
  ].join("\n\n");
}

/** What a conversation that is resumed does not know yet. */
export function resumePrompt(briefing: Briefing): string {
  const opening =
    "Go on with your task. The worktree may have moved: use the current folder, which holds your work as uncommitted changes. End as before, with a summary of the whole change and its STATUS and SUBJECT lines.";
  return [opening, ...(briefing.reworded ? taskSections(briefing.task) : []), ...updates(briefing)].join("\n\n");
}

function describeRepository({ setup, setupOutput, timeLimit, protectedPaths, subjectRule }: Briefing): string[] {
  return [
    ...(setup && !setupOutput ? [`Setup has run, so the dependencies are installed: ${setup}`] : []),
    `Your time limit is ${timeLimit}. If you will not finish in it, stop early with the status partial.`,
    ...(protectedPaths.length > 0 ? [`Also protected here: ${listSome(protectedPaths, PROTECTED_NAMED)}`] : []),
    ...(subjectRule ? [`The subject must ${subjectRule}`] : []),
  ];
}

function taskSections({
  title,
  details,
  section: heading,
  sectionText,
  scope,
  checks,
  artifacts,
  verify,
}: Task): string[] {
  const contract = [
    ...(scope.length > 0 ? [`Change only: ${[...scope, ...artifacts].join(", ")}`] : []),
    ...checks.map((check) => `This must pass: ${check}`),
    ...artifacts.map((artifact) => `This file must exist: ${artifact}`),
    ...(verify ? ["If all is well already, change nothing."] : []),
  ];
  const task = [title, details, heading && `(Listed under: ${heading})`].filter(Boolean);
  return [
    ...section("Task", task),
    ...section("The text under that heading", sectionText ? [sectionText] : []),
    ...section("Contract", bullets(contract)),
  ];
}

const listWithSummaries = (tasks: Briefing["prerequisites"]): string[] =>
  bullets(tasks.map(({ title, summary }) => (summary ? `${title}\n${summary}` : title)));

function goalSections({ task: { goal }, otherSteps }: Briefing): string[] {
  const scope = goal?.scope.length ? `Every step stays inside: ${[...goal.scope, ...goal.artifacts].join(", ")}` : "";
  return [
    ...section(
      "The whole goal, of which your task is one step",
      goal ? [goal.title, goal.details, scope].filter(Boolean) : [],
    ),
    ...section("Steps that have landed", listWithSummaries(otherSteps.filter(({ isLanded }) => isLanded))),
    ...section("Steps that other builders do", listWithSummaries(otherSteps.filter(({ isLanded }) => !isLanded))),
  ];
}

export const pointToLog = (file: string | undefined): string[] => (file ? [`The full log: ${file}`] : []);

function updates({ feedback, failureLog, carried, setupOutput, ownerNotes }: Briefing): string[] {
  const hasReason = feedback?.kind === "failure" || feedback?.kind === "conflict";
  const told = [hasReason && !feedback.evidence.includes(feedback.reason) && feedback.reason, feedback?.evidence]
    .filter(Boolean)
    .join("\n");
  return [
    ...section("Landed meanwhile, and now under your work", bullets(carried.landedMeanwhile)),
    ...section("Resolve the conflict markers in", bullets(carried.conflicts)),
    ...section("Installing dependencies fails with your change", setupOutput ? [setupOutput] : []),
    ...section("From the owner", ownerNotes.map(describeOwnerNote)),
    ...(feedback ? section(FEEDBACK_HEADINGS[feedback.kind], [told.trimEnd(), ...pointToLog(failureLog)]) : []),
    ...(feedback?.kind === "failure" ? [ASK_FOR_LESSON] : []),
  ];
}

function describeOwnerNote({ text, question, message }: OwnerNote): string {
  const asked = [message, question].filter(Boolean).join("\n");
  return asked ? `The builder wrote:\n${asked.replace(/^/gm, "> ")}\nThe owner answered: ${text}` : text;
}
