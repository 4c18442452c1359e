import * as z from "zod";
import { truncate } from "../../backlog/markdown/excerpt.ts";
import type { BacklogTask } from "../../backlog/snapshot.ts";
import { Failure } from "../../common/errors.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Trunk } from "../../gates/land/trunk.ts";
import type { Prompt } from "../../gates/review/prompts.ts";
import { bullets, section } from "../../lanes/executor/prompt.ts";
import type { Clone } from "../../lanes/git/clone.ts";
import type { Facts } from "../plan/world.ts";
import { askForCommand, type CallMade, type CommandNeeds, type Terms } from "./command-call.ts";

export const TRIAGED_LINES_MAX = 100;
const LINE_CHARACTERS = 800;
const COMMITS_TOLD = 100;
const FILES_TOLD = 500;

const finding = z.object({ id: z.string(), verdict: z.enum(["unclear", "too-big", "done"]), reason: z.string() });
const triageAnswer = z.object({ findings: z.array(finding) });

const TRIAGE: Prompt<unknown> = {
  role: "triage",
  answer: triageAnswer,
  instructions: `Tonight, coding agents will build the lines below with nobody to ask, each as one commit. The owner is still here. Name only the lines that need the owner now, by their ids:
- unclear: a builder who can read the repository would still have to guess what is wanted. As the reason, give the one question to answer.
- too-big: it is more than one commit. Say which parts it has, in one sentence.
- done: the recent commits or the files show that it is done already. Say which.
Most lines are fine, and an empty list is a good answer. Write each reason in the language of its line.`,
};

export interface Triage {
  /** How many lines the model was given. */
  read: number;
  findings: (z.output<typeof finding> & Pick<BacklogTask, "title" | "file" | "line">)[];
  calls: CallMade[];
}

/** The lines that a builder would get as they are written, in rank order. */
export const linesToTriage = ({ backlog, records }: Facts): BacklogTask[] =>
  backlog.ranked.filter((line) => {
    const record = records.task(line.id);
    const isForBuilder = !line.problem && !line.run && !line.research && !line.steps;
    return isForBuilder && (record?.state.kind ?? "ready") === "ready" && (!line.proposed || record?.proposalApproved);
  });

/** For `nightmill plan` alone: one call with no tools, which changes no task. */
export async function triage(
  needs: CommandNeeds & { clone: Clone; trunk: Pick<Trunk, "requireHead"> },
  terms: Terms,
  signal: AbortSignal,
): Promise<Triage> {
  const { git } = needs.clone;
  const head = needs.trunk.requireHead();
  const lines = linesToTriage(needs.facts()).slice(0, TRIAGED_LINES_MAX);
  const subjects = await git.text(["log", `--max-count=${COMMITS_TOLD}`, "--no-merges", "--format=%s", head]);
  const files = (await git.text(["ls-tree", "-r", "-z", "--name-only", head])).split("\0").filter(Boolean);
  const depth = (path: string): number => path.split("/").length;
  const material = [
    ...section("Files, the topmost if there are many", files.sort((a, b) => depth(a) - depth(b)).slice(0, FILES_TOLD)),
    ...section("Recent commits, newest first", bullets(subjects.split("\n").map((subject) => truncate(subject, 200)))),
    ...section("Tonight's lines", bullets(lines.map(describe))),
  ].join("\n\n");

  const { answer, made } = await askForCommand(needs, terms, { prompt: TRIAGE, material, attempt: 1 }, signal);
  const answered = triageAnswer.safeParse(answer).data?.findings;
  if (!answered) throw new Failure(`${terms.agent} did not answer in the form that was asked for (log: ${made.log})`);
  const findings = lines.flatMap(({ id, title, file, line, plan }) =>
    answered
      .filter((found) => found.id === id && !(plan && found.verdict === "too-big"))
      .map((found) => ({ ...found, reason: maskSecrets(found.reason), title: maskSecrets(title), file, line })),
  );
  return { read: lines.length, findings, calls: [made] };
}

const describe = ({ id, title, details }: BacklogTask): string =>
  `id ${id}: ${truncate([title, details].filter(Boolean).join("\n"), LINE_CHARACTERS)}`;
