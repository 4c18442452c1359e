import { NO_LINE, type TaskLine, type TaskName } from "../task.ts";

/** `#steps`, `#steps of <id>` or `#steps of <id> "<title>"`. With a bullet, it stands for a line in another file. */
const MARKER = /^\s*([-*+] (?=#steps of ))?#steps(?: of (\S+)(?: +"(.*)")?)?\s*$/s;

interface Marker {
  hasBullet: boolean;
  id?: string;
  title?: string;
}

export function parseMarker(text: string): Marker | undefined {
  const match = text.includes("#steps") && MARKER.exec(text);
  return match ? { hasBullet: match[1] !== undefined, id: match[2], title: match[3] } : undefined;
}

export interface StepList {
  /** The line that it is listed under: its number in the same file, or else its id. */
  under: number | string;
  plannedFor?: TaskName;
}

/** Tracks the lists of steps that are open, from the top of a file to its end. */
export class StepLists {
  readonly #open: { list: StepList; indent: number }[] = [];

  /** Opens a list if the text is a marker. `box` is the one that the text would otherwise belong to. */
  read(text: string, indent: number, box?: { line: number; indent: number }): boolean {
    const marker = parseMarker(text);
    if (!marker) return false;
    const { id, title } = marker;
    const place = marker.hasBullet ? { under: NO_LINE, indent } : this.#placeOf(indent, box);
    const list =
      id && title !== undefined ? { under: place.under, plannedFor: { id, title } } : { under: id ?? place.under };
    this.listAt(place.indent);
    this.#open.push({ list, indent: place.indent });
    return true;
  }

  /** The list that a box with this indent is in. Text that is not indented under a list's line ends that list. */
  listAt(indent: number): StepList | undefined {
    while (indent < (this.#open.at(-1)?.indent ?? -2) + 2) this.#open.pop();
    return this.#open.at(-1)?.list;
  }

  /** A marker that is level with the steps above it starts another list under their line. */
  #placeOf(indent: number, box?: { line: number; indent: number }): Pick<StepList, "under"> & { indent: number } {
    const around = this.listAt(indent) && this.#open.at(-1);
    if (box && (indent > box.indent || !around)) return { under: box.line, indent: box.indent };
    return around
      ? { under: around.list.under, indent: around.indent }
      : { under: NO_LINE, indent: Math.max(0, indent - 2) };
  }
}

/** Says where each step is listed, once the ids are final. The steps of a line that is left out are left out with it. */
export function linkSteps(tasks: TaskLine[], lists: Map<TaskLine, StepList>): TaskLine[] {
  if (lists.size === 0) return tasks;
  const idsByLine = new Map<number, string>();
  return tasks.filter((task) => {
    const { under, plannedFor } = lists.get(task) ?? {};
    const id = typeof under === "number" ? idsByLine.get(under) : under;
    if (under !== undefined && id === undefined) return false;
    if (id !== undefined) task.stepOf = id;
    if (plannedFor) task.plannedFor = plannedFor;
    idsByLine.set(task.line, task.id);
    return true;
  });
}
