import { derivedId, digest, MAY_VARY } from "../ids.ts";
import type { TaskLine } from "../task.ts";
import { readDetails } from "./details.ts";
import { type Entry, TASK_BYTES_MAX } from "./entries.ts";
import { clip } from "./spelling.ts";
import type { Tags } from "./tags.ts";
import { readTitle } from "./title.ts";
import { takeWaits } from "./waits.ts";

const FAULTS_SHOWN = 3;
/** Shared by every task, and so frozen. */
const NONE: string[] = [];
Object.freeze(NONE);

/** The task that an entry describes. What its lines say besides their prose is gathered in `tags`. */
export function taskOf({ line, box, boxAt, section, body, bytes, conflicted }: Entry, tags: Tags): TaskLine {
  const { faults } = tags;
  const tooLarge = bytes > TASK_BYTES_MAX;
  if (tooLarge) faults.push("This task is past the limit of 64 kB. Move the long text to a file, and name it here.");
  if (conflicted) faults.push("This task is inside a git conflict. Resolve the conflict.");
  const words = takeWaits(readTitle(box.rest.length > TASK_BYTES_MAX ? clip(box.rest, 200) : box.rest, tags), tags);
  const details = tooLarge || body.length === 0 ? "" : readDetails(body, tags);
  const title = words || (tags.run ?? "");
  if (title === "") faults.push("This task has no title. Say what is wanted after the box.");

  const onlySubtracts = tags.scope.length > 0 && tags.scope.every((glob) => glob.startsWith("!"));
  const task: TaskLine = {
    id: tags.id ?? derivedId(title),
    title,
    details,
    section,
    tier: tags.tier ?? "T2",
    priority: tags.priority ?? 5,
    after: kept(tags.after.length > 1 ? [...new Set(tags.after)] : tags.after),
    scope: kept(onlySubtracts ? ["**", ...tags.scope] : tags.scope),
    checks: kept(tags.checks),
    artifacts: kept(tags.artifacts),
    verify: tags.verify,
    proposed: tags.proposed,
    repeatable: tags.repeatable,
    contentHash: "",
    line,
    done: box.mark !== " ",
    boxAt,
  };
  if (tags.run !== undefined) task.run = tags.run;
  if (!task.done && faults.length > 0) task.problem = faults.slice(0, FAULTS_SHOWN).join(" ");
  task.contentHash = wordingOf(task);
  return task;
}

/** A list that has been pushed to keeps room for more, and most of a task's lists are empty. */
const kept = (list: string[]): string[] => (list.length === 0 ? NONE : list.slice());

/** Ticking a step under the task, or wrapping its text again, is not a rewording. */
function wordingOf({ title, details, scope, checks, artifacts, run, verify }: TaskLine): string {
  const meaning = `${settled(title)}\0${details && settled(details.replace(/\[[xX]\]/g, "[ ]"))}`;
  return digest(JSON.stringify([meaning, scope, checks, artifacts, run, verify]));
}

const settled = (text: string): string => (MAY_VARY.test(text) ? text.normalize().replace(/\s+/g, " ") : text);
