import { type FolderFiles, packFolder, unpackFolder } from "../folder-text.ts";
import { type StructuredFormat, structuredFormat } from "../structured/format.ts";
import { applyEdit, toTasks } from "../structured/item.ts";
import type { Problem } from "../task.ts";
import { checkTaskCount } from "../task-limit.ts";
import { readSettings, type Settings } from "./settings.ts";
import { type FolderItem, readTask } from "./task.ts";

const byNumber = new Intl.Collator("en", { numeric: true });

export interface FolderFormat extends StructuredFormat {
  settingsOf(files: FolderFiles): Settings;
}

/** The format of a packed Backlog.md folder. `rootConfig` gives the config that lies outside it, if there is one. */
export function folderFormat(rootConfig: () => string | undefined): FolderFormat {
  const settingsOf = (files: FolderFiles): Settings =>
    readSettings(rootConfig() ?? files.get("config.yml") ?? files.get("config.yaml") ?? "");
  /** The last reading of each file. YAML is slow to parse, and a landing changes one file of hundreds. */
  const cache = new Map<string, { text: string; settings: string; reading: FolderItem | Problem }>();

  const read = (packed: string): { items: FolderItem[]; problems: Problem[] } => {
    const files = unpackFolder(packed);
    checkTaskCount([...files.keys()].filter((path) => path.endsWith(".md")).length);
    const settings = settingsOf(files);
    const key = JSON.stringify(settings);
    const items: FolderItem[] = [];
    const problems: Problem[] = [];
    for (const [path, text] of files) {
      if (!path.endsWith(".md")) continue;
      const known = cache.get(path);
      const reading = known?.text === text && known.settings === key ? known.reading : readTask(path, text, settings);
      cache.set(path, { text, settings: key, reading });
      if ("number" in reading) items.push({ ...reading });
      else if (!path.startsWith("completed/")) problems.push(reading);
    }
    items.sort((a, b) => a.ordinal - b.ordinal || byNumber.compare(a.number, b.number));
    linkSubtasks(items);
    return { items, problems };
  };

  const format = structuredFormat({
    parse(packed) {
      const { items, problems } = read(packed);
      return toTasks(items, problems);
    },
    items: (packed) => read(packed).items,
    apply(packed, edit, { fileInFolder = "" }) {
      const files = unpackFolder(packed);
      return packFolder(files.set(fileInFolder, applyEdit(files.get(fileInFolder) ?? "", edit)));
    },
  });
  return { ...format, settingsOf };
}

/** A task waits for its subtasks, unless one of them says that it comes after the task. */
function linkSubtasks(items: FolderItem[]): void {
  const tasks = new Map(items.map((item) => [item.number, item]));
  const comeFirst = new Set(
    items.filter((item) => item.dependencies.includes(item.parent)).map(({ parent }) => parent),
  );
  const stated = new Map(items.map((item) => [item, item.dependencies]));
  for (const subtask of items) {
    const task = tasks.get(subtask.parent);
    if (!task || task === subtask) continue;
    subtask.section = task.title;
    if (subtask.state === "open" && task.state === "left-out") subtask.state = "left-out";
    if (subtask.state === "left-out" || comeFirst.has(task.number)) continue;
    const inherited = stated.get(task)?.filter((number) => tasks.get(number)?.parent !== task.number) ?? [];
    subtask.dependencies = [...inherited, ...subtask.dependencies];
    task.dependencies = [...task.dependencies, subtask.number];
    task.hasSubtasks = true;
  }
}
