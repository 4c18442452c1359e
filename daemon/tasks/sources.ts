import { existsSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { backlogMdSource, isBacklogMdFolder } from "../../backlog/backlog-md/source.ts";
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
import { registerTaskSecrets } from "./task-secrets.ts";

export interface Backlog extends BacklogSnapshot {
  /** Absent if there is no RESEARCH.md. Its questions are among the tasks, as their steps. */
  research?: Research;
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

/** Reads every source, with the changes that the branch has made to it up to `head`. */
export async function readBacklog(
  { paths, config, ledger }: { paths: Paths; config: Config; ledger: LedgerReader },
  sources = openSources(paths, config),
  head = ledger.factory.head,
): Promise<Backlog> {
  const readings: SourceReading[] = [];
  let research: Research | undefined;
  await withBranchCopies(paths, head, async (readBranchCopy) => {
    for (const [index, source] of sources.entries()) {
      const reading = await source.read(readBranchCopy);
      await registerTaskSecrets(reading);
      const exists = !source.format || reading.text !== undefined;
      if (index === 0 && !exists)
        reading.problems.unshift({ line: 1, message: 'There is no such file. Start it with: nightmill add "<task>"' });
      const expanded = index > 0 && exists && source.name === RESEARCH_FILE && expandQuestions(reading, config, ledger);
      if (expanded) research = expanded.research;
      readings.push(expanded ? expanded.steps : reading);
    }
  });
  return { ...snapshotOf(readings, config.rank, (id) => hasLanded(ledger.task(id))), research };
}
