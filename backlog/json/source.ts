import assert from "node:assert";
import { existsSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { readsFromFile } from "../file-source.ts";
import { lock } from "../lock.ts";
import { patchFile } from "../patch-file.ts";
import { EMPTY_PRD, readPrd } from "../ralph/prd.ts";
import type { SourceOptions, TaskSource } from "../source.ts";
import { structuredFormat } from "../structured/format.ts";
import { applyEdit } from "../structured/item.ts";
import { readNewTask, refuseProposals } from "../structured/new-task.ts";
import type { TaskLine } from "../task.ts";
import { fileVersion } from "../task-file.ts";
import { currentTag, stateFileOf } from "../task-master/current-tag.ts";
import { EMPTY_TASKS, readTaskMaster } from "../task-master/tasks.ts";
import { unreadError } from "../unread.ts";
import { JsonDocument } from "./document.ts";
import type { JsonPlan } from "./plan.ts";

const UNKNOWN_SHAPE =
  'it is JSON, but has neither the "userStories" of ralph nor the "tasks" of task-master, each with an "id", a "title" and a "status"';

/** A JSON task file. Its content says which tool it belongs to. */
export function jsonSource({ checkout, name, prepareFile }: SourceOptions): TaskSource {
  const file = resolve(checkout, name);
  const stateFile = stateFileOf(checkout, file);
  const empty = basename(file) === "tasks.json" ? EMPTY_TASKS : EMPTY_PRD;
  const planOf = (text: string): JsonPlan => {
    // A file that is missing, here or in a commit, is given as "".
    const document = new JsonDocument(text || empty, name);
    const plan = readPrd(document) ?? readTaskMaster(document, () => currentTag(stateFile));
    if (!plan) throw unreadError(name, UNKNOWN_SHAPE);
    return plan;
  };
  const format = structuredFormat({
    parse: (text) => planOf(text).parse(),
    items: (text) => planOf(text).items,
    apply: applyEdit,
  });
  const patch = (edit: (text: string) => string): void => {
    const unlock = lock(file);
    try {
      patchFile(file, edit);
    } finally {
      unlock();
    }
  };
  const reads = readsFromFile(checkout, name, format);
  return {
    ...reads,
    version: () => `${reads.version()} ${fileVersion(stateFile)}`,
    watch: async (onChange) => (await import("../watch.ts")).watchFiles([file, stateFile], onChange),
    complete: async (ids) => patch((text) => format.markAllDone(text, ids)),
    propose: refuseProposals(name),
    async add(words, isTaken) {
      const { title } = readNewTask(words, []);
      await prepareFile();
      if (!existsSync(file)) writeFileSync(file, empty, { flag: "wx" });
      let id: string | undefined;
      let added: TaskLine | undefined;
      patch((text) => {
        // An editor may have emptied the file to write it again, and it must not be taken for a new one.
        const plan = planOf(text || " ");
        const { tasks } = plan.parse();
        added = tasks.find((task) => task.id === id && task.title === title);
        if (added) return text;
        const addition = plan.add(readNewTask(words, tasks), isTaken);
        id = addition.id;
        return applyEdit(text, addition.edit);
      });
      assert(added);
      return added;
    },
  };
}
