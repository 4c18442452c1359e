import { existsSync } from "node:fs";
import { join } from "node:path";
import { appendTask } from "../../backlog/markdown/add.ts";
import type { TaskLine } from "../../backlog/task.ts";
import { didYouMean } from "../../common/errors.ts";
import type { Paths } from "../../config/paths.ts";
import { sendToDaemon } from "../../daemon/control/address.ts";
import { prepareTaskFile } from "../../lanes/git/untracked.ts";
import { withFacts } from "../status/facts.ts";

export interface AddedTask extends TaskLine {
  file: string;
  /** What the owner must still do for the task to be built. */
  warnings: string[];
}

/** Appends the owner's text to the backlog, under an id that no line and no past task has. */
export async function addTask(paths: Paths, text: string): Promise<AddedTask> {
  const added = await withFacts(paths, async ({ config, backlog, records }) => {
    const name = config.backlog;
    const file = join(paths.checkout, name);
    if (!existsSync(file)) {
      const { readCheckout } = await import("../../lanes/git/checkout.ts");
      prepareTaskFile(await readCheckout(paths.checkout), name);
    }
    const isTaken = (id: string): boolean => backlog.byId.has(id) || records.task(id) !== undefined;
    const line = appendTask(file, text, isTaken);
    const unknown = line.after.filter((id) => !isTaken(id));
    const warnings = unknown.map(
      (id) =>
        `"after:${id}" names no task, so this one is not built until there is one.${didYouMean(id, backlog.byId.keys())}`,
    );
    return { ...line, file: name, warnings };
  });
  // The line is saved; a daemon that misses this message only starts the task a little later.
  await sendToDaemon(paths, { kind: "added", task: added.id }).catch(() => {});
  return added;
}
