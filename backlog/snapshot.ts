import { join, posix } from "node:path";
import { locationOf } from "../common/phrases.ts";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import type { RankOrder } from "../config/tiers.ts";
import { type Research, researchOf } from "../daemon/research/questions.ts";
import { type BranchCopy, readBranchCopies } from "../daemon/tasks/branch-copies.ts";
import type { LedgerReader } from "../ledger/reader.ts";
import { hasLanded } from "../ledger/records/task.ts";
import { mergedLines } from "./markdown/branch-merge.ts";
import { parseTaskFile } from "./markdown/parse.ts";
import { readTaskFile } from "./markdown/task-file.ts";
import { dependencyProblems, rankTasks } from "./rank.ts";
import { PARKING_FILE, type ParsedTasks, type Problem, RESEARCH_FILE, type TaskLine } from "./task.ts";

export interface BacklogTask extends TaskLine {
  file: string;
  /** Whether the branch tracks the file, which is then ticked in the landing commit and not in the checkout. */
  tracked: boolean;
  /** A line that is being typed is left alone until then. */
  settlesAt?: number;
}

/** What the queue files ask for. */
export interface BacklogSnapshot {
  /** The open lines, in the order in which they are built. */
  ranked: BacklogTask[];
  /** Open and done. */
  byId: Map<string, BacklogTask>;
  problems: (Problem & { file: string })[];
  /** Until then, a line that has gone may only be on its way to another place in the file. */
  removalsSettleAt?: number;
  /** Absent if there is no RESEARCH.md. Its questions are among the lines, as their steps. */
  research?: Research;
}

export const NOTHING_WANTED: BacklogSnapshot = { ranked: [], byId: new Map(), problems: [] };

export interface QueueText {
  file: string;
  /** In the checkout; absent if there is no such file. */
  text?: string;
  branch?: BranchCopy;
  /** Lines that stand in for the file's own. */
  reading?: ParsedTasks;
}

export const taskFiles = (config: Config): string[] => [
  ...new Set([posix.normalize(config.backlog), RESEARCH_FILE, PARKING_FILE]),
];

async function readQueueTexts(paths: Paths, config: Config, head: string | undefined): Promise<QueueText[]> {
  const copies = await readBranchCopies(paths, head, taskFiles(config));
  return taskFiles(config).map((file) => ({
    file,
    text: readTaskFile(join(paths.checkout, file)),
    branch: copies.get(file),
  }));
}

export async function readWanted(
  paths: Paths,
  config: Config,
  ledger: LedgerReader,
  head = ledger.factory.head,
): Promise<BacklogSnapshot> {
  const texts = await readQueueTexts(paths, config, head);
  const asked = texts
    .slice(1)
    .find(({ file, text, branch }) => file === RESEARCH_FILE && (text !== undefined || branch));
  const isLanded = (id: string) => hasLanded(ledger.task(id));
  if (!asked) return wantedOf(texts, config.rank, isLanded);
  const { tasks, problems } = readingOf(asked);
  const research = researchOf(tasks, asked.text ?? asked.branch?.head ?? "", config, ledger);
  const questions = [...research.questions.values()];
  for (const [at, { line }] of questions.entries())
    if (line.problem && !tasks[at]?.problem) problems.push({ line: line.line, message: line.problem });
  // Steps are written in no file, so there is no box for a landing to tick.
  const steps = { file: asked.file, reading: { tasks: questions.flatMap(({ steps }) => steps), problems } };
  return {
    ...wantedOf(
      texts.map((text) => (text === asked ? steps : text)),
      config.rank,
      isLanded,
    ),
    research,
  };
}

const readingOf = ({ text = "", branch, reading }: QueueText): ParsedTasks =>
  reading ?? (branch ? mergedLines(text, branch) : parseTaskFile(text));

/** The parking lot's lines rank after all others. */
export function wantedOf(texts: QueueText[], order: RankOrder, isLanded: (id: string) => boolean): BacklogSnapshot {
  const byId = new Map<string, BacklogTask>();
  const problems: BacklogSnapshot["problems"] = [];
  const open = texts.flatMap((source, index) => {
    const { file, text, branch } = source;
    const reading = readingOf(source);
    if (index === 0 && text === undefined && !branch) {
      problems.push({ file, line: 1, message: 'There is no such file. Start it with: nightmill add "<task>"' });
    }
    for (const problem of reading.problems) problems.push({ ...problem, file });
    return reading.tasks.flatMap((task) => {
      const other = byId.get(task.id);
      if (other) {
        const message = `This repeats ${other.file}:${other.line}, and is not built. Remove one, or give it its own id.`;
        if (!task.done) problems.push({ file, line: task.line, message });
        return [];
      }
      // Each reading is fresh, and a copy of every task would double its memory.
      const line: BacklogTask = Object.assign(task, { file, tracked: branch !== undefined });
      byId.set(line.id, line);
      return line.done ? [] : [line];
    });
  });
  for (const [id, message] of dependencyProblems([...byId.values()], isLanded)) {
    const line = byId.get(id);
    if (!line) continue;
    line.problem ??= message;
    problems.push({ file: line.file, line: line.line, message });
  }
  const groups = [open.filter(({ file }) => file !== PARKING_FILE), open.filter(({ file }) => file === PARKING_FILE)];
  return { ranked: groups.flatMap((lines) => rankTasks(lines, order)), byId, problems };
}

export const describeProblem = (problem: BacklogSnapshot["problems"][number]): string =>
  `${locationOf(problem)}: ${problem.message}`;
