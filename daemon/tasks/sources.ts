import { existsSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { backlogMdSource, isBacklogMdFolder } from "../../backlog/backlog-md/source.ts";
import { identifyLines } from "../../backlog/identity.ts";
import { jsonSource } from "../../backlog/json/source.ts";
import { MARKDOWN_NAME } from "../../backlog/markdown/dialect.ts";
import { markdownSource } from "../../backlog/markdown/source.ts";
import { type BacklogSnapshot, snapshotOf } from "../../backlog/snapshot.ts";
import type { SourceReading, TaskSource } from "../../backlog/source.ts";
import { PARKING_FILE, RESEARCH_FILE } from "../../backlog/task.ts";
import { isFolder, sourceName } from "../../backlog/task-file.ts";
import { unreadSource } from "../../backlog/unread.ts";
import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { prepareTaskFile } from "../../lanes/git/untracked.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasLanded } from "../../ledger/records/task.ts";
import { expandQuestions, type Research } from "../research/questions.ts";
import { withBranchCopies } from "./branch-copies.ts";
import { readSource } from "./good-readings.ts";
import { knownTasksOf } from "./known-tasks.ts";

export interface Backlog extends BacklogSnapshot {
  /** Absent if there is no RESEARCH.md. Its questions are among the tasks, as their steps. */
  research?: Research;
  /** The sources that cannot be read now, and stand as they were last read. */
  unreadable?: string[];
  /** The sources that the checkout has exactly as the branch has them. */
  upToDate?: string[];
}

/** The owner's backlog first, then the research questions and the parking lot. The backlog may be a folder. */
export const taskFiles = (config: Config): string[] => [
  ...new Set([sourceName(config.backlog), RESEARCH_FILE, PARKING_FILE]),
];

/** The repository's task sources, in the order of `taskFiles`. */
export const openSources = ({ checkout }: Paths, config: Config): TaskSource[] =>
  taskFiles(config).map((name) => openSource(checkout, name));

/** The source for a file or a folder. This is the only place that picks an implementation. */
export function openSource(checkout: string, name: string): TaskSource {
  const options = { checkout, name, prepareFile: () => prepare(checkout, name) };
  if (isBacklogMdFolder(checkout, name)) return backlogMdSource(options);
  if (isFolder(resolve(checkout, name)))
    return unreadSource(name, 'it is a folder, but not one of Backlog.md, which holds "config.yml" and "tasks"');
  const extension = extname(name).toLowerCase();
  if (extension === ".json") return jsonSource(options);
  if (MARKDOWN_NAME.test(name) || extension === "" || extension === ".txt") return markdownSource(options);
  return unreadSource(name, `a "${extension}" file is neither Markdown nor the JSON of ralph or task-master`);
}

/** Reads a source as it is on the disk, whatever the branch has. */
export const readFromDisk = (source: TaskSource): Promise<SourceReading> => source.read(async () => undefined);

async function prepare(checkout: string, name: string): Promise<void> {
  if (existsSync(join(checkout, name))) return;
  // Loaded late, because most commands only read.
  const { readCheckout } = await import("../../lanes/git/checkout.ts");
  prepareTaskFile(await readCheckout(checkout), name);
}

interface ReadingNeeds {
  paths: Paths;
  config: Config;
  ledger: LedgerReader;
  /** Set by the daemon, which alone writes to the state folder. */
  savesReading?: boolean;
}

/** Reads every source, with the changes that the branch has made to it up to `head`. */
export async function readBacklog(
  { paths, config, ledger, savesReading = false }: ReadingNeeds,
  sources = openSources(paths, config),
  head = ledger.factory.head,
): Promise<Backlog> {
  const readings: SourceReading[] = [];
  let research: Research | undefined;
  const unreadable: string[] = [];
  await withBranchCopies(paths, { ...ledger.factory, head }, async (readBranchCopy) => {
    for (const [index, source] of sources.entries()) {
      const reading = await readSource(source, readBranchCopy, { paths, savesReading });
      if (reading.isEarlier) unreadable.push(source.name);
      const exists = !source.format || reading.text !== undefined;
      if (index === 0 && !exists)
        reading.problems.unshift({ line: 1, message: 'There is no such file. Start it with: nightmill add "<task>"' });
      const expanded = index > 0 && exists && source.name === RESEARCH_FILE && expandQuestions(reading, config, ledger);
      if (expanded) research = expanded.research;
      readings.push(expanded ? expanded.steps : reading);
    }
  });
  // A research step has no line, and an id that says what it is.
  const ofLines = readings.filter(({ tasks }) => !tasks[0]?.research);
  const known = knownTasksOf(ledger);
  identifyLines(ofLines, known);
  const isLanded = (id: string) => hasLanded(ledger.task(id));
  // An earlier reading lacks the ticks since, and its lines must not look as if the owner had unticked them.
  for (const { file, tasks } of readings)
    if (unreadable.includes(file)) for (const task of tasks) task.done ||= isLanded(task.id);
  const upToDate = readings.flatMap(({ file, isUpToDate }) => (isUpToDate ? file : []));
  return { ...snapshotOf(readings, config.rank, isLanded, known.get), research, unreadable, upToDate };
}
