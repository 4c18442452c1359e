import type { Task } from "../../backlog/task.ts";
import type { Gate } from "../../config/config.ts";
import type { Feedback } from "../../ledger/records/task.ts";
import type { CarriedWork } from "../git/carry-over.ts";

export interface Briefing {
  task: Task;
  gates: Gate[];
  lessons: string[];
  /** Whether the worktree holds earlier work. */
  continues: boolean;
  /** Whether the line has changed since the builder last saw it. */
  reworded: boolean;
  carried: CarriedWork;
  /** The output of `setup`, if the earlier work breaks it. */
  setupOutput?: string;
  feedback?: Feedback;
  ownerNote?: string;
}

/** The same for every task, and first, so that a vendor's prompt cache can serve it. */
const RULES = `You are a builder in an unattended factory. Do the one task below in this worktree. Nobody can answer you now.
- Whatever you leave in the worktree is your change. You need not commit, and you cannot push.
- When you think that you are done, run \`nightmill check\` in place of the gates. It judges your change as landing will, and a pass is reused.
- Do not change the gates, their scripts or configs, CI, agent instructions or the backlog. Do not skip or weaken tests.
- Stay on the task. Park a side finding with \`nightmill note "<one line>"\`.
- For a script that runs for many minutes, call \`nightmill job "<command>"\` and end your turn. You are resumed with its result.
- If the task is unclear or impossible, end with one line: QUESTION: <what the owner must tell you>`;

const ASK_FOR_LESSON =
  "If something that you could have been told would have avoided this, end with one line: LESSON: <that>";

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [`## ${heading}\n${lines.join("\n")}`] : [];
const bullets = (items: string[]): string[] => items.map((item) => `- ${item}`);

/** The whole prompt, for a new conversation. */
export function builderPrompt(briefing: Briefing): string {
  const { gates, lessons, continues } = briefing;
  return [
    RULES,
    ...section("Gates", bullets(gates.map(({ name, run }) => `${name}: ${run}`))),
    ...section("Lessons from earlier tasks", bullets(lessons)),
    ...taskSections(briefing.task),
    ...section("Earlier work", continues ? ["The worktree holds unfinished work on this task: see `git status`."] : []),
    ...updates(briefing),
  ].join("\n\n");
}

/** What a conversation that is resumed does not know yet. */
export function resumePrompt(briefing: Briefing): string {
  const opening =
    "Go on with your task. The worktree may have moved: use the current folder, which holds your work as uncommitted changes.";
  return [opening, ...(briefing.reworded ? taskSections(briefing.task) : []), ...updates(briefing)].join("\n\n");
}

/** Reads the QUESTION and LESSON lines at the end of a builder's last message. */
export function closingLines(text: string): { question?: string; lesson?: string } {
  const last = text.trim().split("\n").slice(-3).join("\n");
  // A program that echoes its prompt repeats the placeholder.
  const after = (word: string) =>
    new RegExp(`^\\W{0,4}${word}:\\W{0,3} *([^<\\s].{0,999})`, "m").exec(last)?.[1]?.trim();
  return { question: after("QUESTION"), lesson: after("LESSON") };
}

function taskSections({ title, details, section: heading, scope, checks, artifacts, verify }: Task): string[] {
  const contract = [
    ...(scope.length > 0 ? [`Change only: ${[...scope, ...artifacts].join(", ")}`] : []),
    ...checks.map((check) => `This must pass: ${check}`),
    ...artifacts.map((artifact) => `This file must exist: ${artifact}`),
    ...(verify ? ["If all is well already, change nothing."] : []),
  ];
  const task = [title, details, heading && `(Listed under: ${heading})`].filter(Boolean);
  return [...section("Task", task), ...section("Contract", bullets(contract))];
}

function updates({ feedback, carried, setupOutput, ownerNote }: Briefing): string[] {
  const headings = {
    failure: "Why the last attempt failed",
    conflict: "Conflict",
    job: "Your job has ended",
  };
  const told = feedback ? [feedback.kind === "job" ? "" : feedback.reason, feedback.evidence].filter(Boolean) : [];
  return [
    ...section("Landed meanwhile, and now under your work", bullets(carried.landedMeanwhile)),
    ...section("Resolve the conflict markers in", bullets(carried.conflicts)),
    ...section("Installing dependencies fails with your change", setupOutput ? [setupOutput] : []),
    ...section("From the owner", ownerNote ? [ownerNote] : []),
    ...(feedback ? section(headings[feedback.kind], told) : []),
    ...(feedback?.kind === "failure" ? [ASK_FOR_LESSON] : []),
  ];
}
