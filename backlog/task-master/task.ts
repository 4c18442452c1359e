import { elementsOf, field, type JsonDocument, type Node, textField, textOf } from "../json/document.ts";
import { describeNotBuilt, type Item, labelled } from "../structured/item.ts";

const PRIORITIES = new Map(Object.entries({ critical: 3, high: 4, medium: 5, low: 6 }));
const STATES = new Map<string, Item["state"]>(
  Object.entries({ done: "done", completed: "done", deferred: "left-out", cancelled: "left-out" } as const),
);

/** A task's subtasks, and then the task itself, which waits for them and adds what is still missing. */
export function readTask(document: JsonDocument, node: Node, tag: string): Item[] {
  const task = readItem(document, node, tag, 5);
  const subtasks = elementsOf(field(node, "subtasks"))
    .filter(({ type }) => type === "object")
    .map((subtask) => readItem(document, subtask, tag, task.priority));
  if (subtasks.length === 0) return [task];
  // task-master marks a task so once its first subtask starts, and goes on offering the others.
  if (task.status === "in-progress") task.problem = undefined;
  placeUnder(task, subtasks);
  const built = subtasks.filter(({ state }) => state !== "left-out");
  const listed = subtasks.map(
    ({ title, state }) => `- ${title}${state === "left-out" ? " (not wanted: leave it out)" : ""}`,
  );
  const details = [
    ...task.details,
    labelled("Its subtasks were built first. Add only what is still missing", listed.join("\n")),
  ];
  const dependencies = [...task.dependencies, ...built.map(({ number }) => number)];
  return [...subtasks, { ...task, details, dependencies, hasSubtasks: built.length > 0 }];
}

function placeUnder(task: Item, subtasks: Item[]): void {
  const inFull = (number: string): string => (number.includes(".") ? number : `${task.number}.${number}`);
  const siblings = new Set(subtasks.map(({ number }) => inFull(number)));
  const statesOrder = subtasks.some(({ dependencies }) => dependencies.length > 0);
  let previous: string[] = [];
  for (const subtask of subtasks) {
    subtask.number &&= inFull(subtask.number);
    // A bare number names a sibling if there is one, and otherwise a task.
    const own = subtask.dependencies
      .map((number) => (siblings.has(inFull(number)) && inFull(number) !== subtask.number ? inFull(number) : number))
      .filter((number) => number !== task.number);
    subtask.dependencies = [...task.dependencies, ...(statesOrder ? own : previous)];
    subtask.details.push(labelled(`This is one subtask of "${task.title}"`, task.details[0] ?? ""));
    subtask.section = task.title;
    if (subtask.state === "open" && task.state !== "open") {
      subtask.state = task.state;
      subtask.status = task.status;
    }
    if (task.problem) subtask.problem ??= `Its task, ${task.number}, is "${task.status}", so it is not built.`;
    if (subtask.state !== "left-out") previous = [subtask.number];
  }
}

function readItem(document: JsonDocument, node: Node, tag: string, usualPriority: number): Item {
  const status = textField(node, "status").toLowerCase() || "pending";
  return {
    number: textField(node, "id"),
    plan: tag,
    title: textField(node, "title"),
    details: [
      textField(node, "description"),
      textField(node, "details"),
      labelled("Acceptance criteria", textField(node, "acceptanceCriteria")),
      labelled("Test strategy", textField(node, "testStrategy")),
    ],
    section: "",
    priority: PRIORITIES.get(textField(node, "priority").toLowerCase()) ?? usualPriority,
    dependencies: elementsOf(field(node, "dependencies")).map(textOf),
    state: STATES.get(status) ?? "open",
    status,
    problem: status === "pending" || STATES.has(status) ? undefined : describeNotBuilt(status, "pending"),
    line: document.lineAt(node.offset),
    completion: document.setField(node, "status", "done"),
  };
}
