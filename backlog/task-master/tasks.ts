import { listSome } from "../../common/format.ts";
import { elementsOf, field, fieldsOf, type JsonDocument, type Node } from "../json/document.ts";
import type { JsonPlan } from "../json/plan.ts";
import { notAddedError } from "../markdown/add.ts";
import { type Item, idOf, toTasks } from "../structured/item.ts";
import { nextNumber } from "../structured/new-task.ts";
import { checkTaskCount } from "../task-limit.ts";
import { readTask } from "./task.ts";

export const EMPTY_TASKS = '{\n  "master": {\n    "tasks": []\n  }\n}\n';

/** The tag that task-master starts with, and moves the tasks of an untagged file to. */
const DEFAULT_TAG = "master";

interface Tag {
  name: string;
  list: Node;
  items: Item[];
}

/** Reads task-master's tasks.json, of which only the current tag is built. Nothing if the document is something else. */
export function readTaskMaster(document: JsonDocument, chosenTag: () => string | undefined): JsonPlan | undefined {
  const tags = findLists(document.root).map(([name, list]): Tag => {
    checkTaskCount(elementsOf(list).length);
    const items = elementsOf(list).flatMap((task) => readTask(document, task, name));
    return { name, list, items };
  });
  if (tags.length === 0) return undefined;
  const findCurrent = (): Tag | undefined => {
    if (tags.length === 1) return tags[0];
    const name = chosenTag() ?? DEFAULT_TAG;
    return tags.find((tag) => tag.name === name);
  };
  return {
    items: tags.flatMap(({ items }) => items),
    parse() {
      const current = findCurrent();
      const waiting = current && hasWork(current) ? [] : tags.filter(hasWork);
      const names = listSome(waiting.map(({ name }) => name));
      const message = `Only the current tag is built, and the open tasks are in others: ${names}. Choose one with: task-master use-tag <name>`;
      const problems = waiting.slice(0, 1).map(({ list }) => ({ line: document.lineAt(list.offset), message }));
      return toTasks(current?.items ?? [], problems);
    },
    add({ title, description }, isTaken) {
      const tag = findCurrent();
      if (!tag)
        throw notAddedError("The file does not have the current tag. Choose one with: task-master use-tag <name>");
      const used = tag.items.map(({ number }) => number);
      const number = nextNumber(used, "0", (number) => isTaken(idOf({ number, plan: tag.name })));
      const hasStringIds = field(elementsOf(tag.list).at(-1), "id")?.type === "string";
      const task = {
        id: hasStringIds || /\D/.test(number) ? number : Number(number),
        title,
        // task-master takes an empty description for a fault.
        description: description || title,
        ...{ details: "", testStrategy: "", status: "pending", dependencies: [], priority: "medium", subtasks: [] },
      };
      return { id: idOf({ number, plan: tag.name }), edit: document.appendValue(tag.list, task) };
    },
  };
}

const hasWork = ({ items }: Tag): boolean => items.some(({ state }) => state === "open");

/** Each tag's name and list. Other tools also call a list "tasks", so its entries must have task-master's fields. */
function findLists(root: Node): [string, Node][] {
  const holders: [string, Node][] = field(root, "tasks")?.type === "array" ? [[DEFAULT_TAG, root]] : fieldsOf(root);
  const lists = holders.flatMap(([name, holder]): [string, Node][] => {
    const list = field(holder, "tasks");
    return list?.type === "array" ? [[name, list]] : [];
  });
  const tasks = lists.flatMap(([, list]) => elementsOf(list));
  const fits = (task: Node): boolean => ["id", "title", "status"].every((key) => field(task, key));
  return tasks.length === 0 || tasks.some(fits) ? lists : [];
}
