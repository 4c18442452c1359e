import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { base36Hash } from "../../backlog/ids.ts";
import type { ReadBranchCopy, SourceReading, TaskSource } from "../../backlog/source.ts";
import { RESEARCH_FILE, type TaskLine } from "../../backlog/task.ts";
import { checkTaskCount } from "../../backlog/task-limit.ts";
import { PastLimit, UserError } from "../../common/errors.ts";
import { log } from "../../common/log.ts";
import { maskSecrets } from "../../common/secrets.ts";
import type { Paths } from "../../config/paths.ts";
import { registerTaskSecrets } from "./task-secrets.ts";

const STILL_IN_FORCE = "Until then, the tasks stand as they were last read.";
const SECRET_NOT_KEPT = "It holds a secret, so it starts only once its file can be read again.";

export interface GoodReading extends SourceReading {
  /** The source cannot be read now, and this is how it was last read. Nothing may be written to it. */
  isEarlier?: boolean;
}

/** Reads a source. While it is conflicted or half saved, its last good reading stands in, also after a restart. */
export async function readSource(
  source: TaskSource,
  readBranchCopy: ReadBranchCopy,
  { paths, savesReading }: { paths: Pick<Paths, "state">; savesReading: boolean },
): Promise<GoodReading> {
  const file = join(paths.state, "readings", `${base36Hash(source.name)}.json`);
  try {
    const reading = await source.read(readBranchCopy);
    checkTaskCount(reading.tasks.length);
    if (reading.isConflicted && existsSync(file))
      return load(file, "The file has a git conflict. Resolve it, or try: nightmill pull.");
    await registerTaskSecrets(reading);
    if (savesReading && !reading.isConflicted) save(file, reading);
    return reading;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (existsSync(file) && !(error instanceof PastLimit)) return load(file, error.message);
    throw error.message.includes(source.name) ? error : new UserError(`${source.name}: ${error.message}`);
  }
}

function load(file: string, cause: string): GoodReading {
  const reading: SourceReading = JSON.parse(readFileSync(file, "utf8"));
  reading.tasks.forEach((task, at) => {
    if (task.sectionText === "") task.sectionText = reading.tasks[at - 1]?.sectionText;
  });
  return { ...reading, problems: [{ line: 1, message: `${cause} ${STILL_IN_FORCE}` }], isEarlier: true };
}

/** A full disk must not keep the backlog from being read. */
function save(file: string, reading: SourceReading): void {
  const tasks = reading.tasks.map((task, at) => {
    // The tasks of a section share its text, which is stored once.
    const isRepeated = task.sectionText !== undefined && task.sectionText === reading.tasks[at - 1]?.sectionText;
    return withoutSecrets(isRepeated ? { ...task, sectionText: "" } : task);
  });
  const text = reading.file === RESEARCH_FILE ? reading.text && maskSecrets(reading.text) : "";
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.new`, JSON.stringify({ ...reading, tasks, problems: [], text: reading.text && text }));
    renameSync(`${file}.new`, file);
  } catch (error) {
    log.warn({ err: error, source: reading.file }, "reading not saved");
  }
}

/** Secrets are looked for only in open tasks, so little is kept of the others. */
function withoutSecrets(task: TaskLine): TaskLine {
  const kept = task.done ? { ...task, details: "", checks: [], run: undefined } : task;
  const json = JSON.stringify(kept);
  if (maskSecrets(json) === json) return kept;
  const masked = JSON.parse(json, (_, value) => (typeof value === "string" ? maskSecrets(value) : value));
  return { ...masked, problem: task.problem ?? SECRET_NOT_KEPT };
}
