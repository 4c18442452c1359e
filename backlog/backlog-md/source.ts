import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../common/errors.ts";
import { readsFromFile } from "../file-source.ts";
import { SUBFOLDERS, unpackFolder } from "../folder-text.ts";
import { base36Hash } from "../ids.ts";
import { lock } from "../lock.ts";
import { patchFile } from "../patch-file.ts";
import type { SourceOptions, TaskSource } from "../source.ts";
import { applyEdit, idOf } from "../structured/item.ts";
import { refuseProposals } from "../structured/new-task.ts";
import { fileVersion, isFolder, listFolder, readTaskFile, sourceName } from "../task-file.ts";
import { addTaskFile } from "./add.ts";
import { folderFormat } from "./format.ts";
import { parseYaml, stringOf } from "./settings.ts";
import { readTask } from "./task.ts";

const ROOT_CONFIG = "backlog.config.yml";
const USUAL_FOLDERS = ["backlog", ".backlog"];

/** The folders in which Backlog.md looks for this repository's tasks. */
export function backlogMdFolders(checkout: string): string[] {
  const named = stringOf(parseYaml(readTaskFile(join(checkout, ROOT_CONFIG)) ?? "").get("backlog_directory"));
  return named ? [sourceName(named)] : USUAL_FOLDERS;
}

function readRootConfig(checkout: string, folder: string): string | undefined {
  const isFor = backlogMdFolders(checkout).some((name) => resolve(checkout, name) === folder);
  return isFor ? readTaskFile(join(checkout, ROOT_CONFIG)) : undefined;
}

/** Whether the folder has Backlog.md's config or a task of its kind, or is missing from where Backlog.md keeps it. */
export function isBacklogMdFolder(checkout: string, name: string): boolean {
  const folder = resolve(checkout, name);
  if (!isFolder(folder)) return !existsSync(folder) && backlogMdFolders(checkout).includes(name);
  const isOwn = (path: string): boolean =>
    path.endsWith(".md") || /^project_name:/m.test(readTaskFile(join(folder, path)) ?? "");
  return listFolder(folder).some(isOwn) || readRootConfig(checkout, folder) !== undefined;
}

/** A Backlog.md folder, with one file for each task. */
export function backlogMdSource({ checkout, name }: SourceOptions): TaskSource {
  const folder = resolve(checkout, name);
  const format = folderFormat(() => readRootConfig(checkout, folder));
  const inFolder = (paths: string[]): string[] => paths.map((path) => join(folder, path));
  return {
    ...readsFromFile(checkout, name, format),
    version: () => base36Hash([join(checkout, ROOT_CONFIG), ...inFolder(listFolder(folder))].map(fileVersion).join()),
    watch: async (onChange) => (await import("../watch.ts")).watchFolders(inFolder(SUBFOLDERS), onChange),
    async complete(ids) {
      const packed = readTaskFile(folder) ?? "";
      const settings = format.settingsOf(unpackFolder(packed));
      for (const { id, fileInFolder = "" } of format.parse(packed).tasks.filter((task) => ids.includes(task.id))) {
        patchFile(join(folder, fileInFolder), (text) => {
          const task = readTask(fileInFolder, text, settings);
          if (!("number" in task)) throw new UserError(`${join(name, fileInFolder)}: ${task.message}`);
          return idOf(task) === id && task.state === "open" ? applyEdit(text, task.completion) : text;
        });
      }
    },
    propose: refuseProposals(name),
    async add(text, isTaken) {
      const unlock = lock(folder);
      try {
        return addTaskFile(folder, format, text, isTaken);
      } finally {
        unlock();
      }
    },
  };
}
