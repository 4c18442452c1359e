import type { TaskLine } from "../task.ts";

/** `#steps` is indented under its line. `- #steps of <id>` stands for a line that is in another file. */
const MARKER = /^\s*(?:#steps|[-*+] #steps of (\S+))\s*$/;

export const STEPS_MARKER = "#steps";
export const markerFor = (id: string): string => `- ${STEPS_MARKER} of ${id}`;

/** The line that a step belongs to: its number in the same file, or else its id. */
export type StepOwner = number | string;

/** Tracks the lists of steps that are open, from the top of a file to its end. */
export class StepLists {
  readonly #open: { owner: StepOwner; indent: number }[] = [];

  /** Opens a list if the text is a marker. `under` is the box that the text is indented under, if any. */
  read(text: string, indent: number, under?: { line: number; indent: number }): boolean {
    const match = text.includes(STEPS_MARKER) && MARKER.exec(text);
    if (!match) return false;
    const [, id] = match;
    if (id) this.#enter(id, indent);
    else if (under) this.#enter(under.line, under.indent);
    return true;
  }

  /** Whose step a box with this indent is. Text that is not indented under a list's line ends that list. */
  ownerAt(indent: number): StepOwner | undefined {
    while (indent < (this.#open.at(-1)?.indent ?? -2) + 2) this.#open.pop();
    return this.#open.at(-1)?.owner;
  }

  #enter(owner: StepOwner, indent: number): void {
    this.ownerAt(indent);
    this.#open.push({ owner, indent });
  }
}

/** Sets `stepOf`, once the ids are final. The steps of a line that is left out are left out with it. */
export function linkSteps(tasks: TaskLine[], owners: Map<TaskLine, StepOwner>): TaskLine[] {
  if (owners.size === 0) return tasks;
  const idsByLine = new Map<number, string>();
  return tasks.filter((task) => {
    const owner = owners.get(task);
    const id = typeof owner === "number" ? idsByLine.get(owner) : owner;
    if (owner !== undefined && id === undefined) return false;
    if (id !== undefined) task.stepOf = id;
    idsByLine.set(task.line, task.id);
    return true;
  });
}
