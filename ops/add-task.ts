import { existsSync } from "node:fs";
import { join } from "node:path";
import { appendTask } from "../backlog/add.ts";
import type { TaskLine } from "../backlog/task.ts";
import type { Places } from "../config/places.ts";
import { didYouMean } from "../config/user-error.ts";
import { readAddress } from "../daemon/control/address.ts";
import { call } from "../daemon/control/socket.ts";
import { isTracked, queueFileIn } from "../lanes/git/untracked.ts";
import { withFacts } from "./facts.ts";

export interface Added extends TaskLine {
  file: string;
  /** What the owner has yet to do about it. */
  warnings: string[];
}

/** Appends the owner's text to the backlog, under an id that no line and no past task has. */
export async function addTask(places: Places, text: string): Promise<Added> {
  const added = await withFacts(places, async ({ config: { backlog }, wanted, records }) => {
    const file = join(places.checkout, backlog);
    if (!existsSync(file)) {
      const { readCheckout } = await import("../lanes/git/checkout.ts");
      queueFileIn(await readCheckout(places.checkout), backlog);
    }
    const isTaken = (id: string): boolean => wanted.byId.has(id) || records.task(id) !== undefined;
    const line = appendTask(file, text, isTaken);
    const unknown = line.after.filter((id) => !isTaken(id));
    const warnings = unknown.map(
      (id) =>
        `"after:${id}" names no task, so this one is not built until there is one.${didYouMean(id, wanted.byId.keys())}`,
    );
    if (await isTracked(places.checkout, backlog))
      warnings.push(`git tracks ${backlog}. Commit and push the line, or it is built but not ticked.`);
    return { ...line, file: backlog, warnings };
  });
  // The line is saved; a daemon that misses this only lets it settle first.
  await call(readAddress(places)?.socket, { kind: "added", task: added.id }).catch(() => {});
  return added;
}
