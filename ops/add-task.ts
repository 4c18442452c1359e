import { existsSync } from "node:fs";
import { join } from "node:path";
import { appendTask } from "../backlog/patch.ts";
import type { TaskLine } from "../backlog/task.ts";
import type { Places } from "../config/places.ts";
import { readAddress } from "../daemon/control/address.ts";
import { call } from "../daemon/control/socket.ts";
import { queueFileIn } from "../lanes/git/untracked.ts";
import { withFacts } from "./facts.ts";

/** Appends the owner's text to the backlog, under an id that no line and no past task has. */
export async function addTask(places: Places, text: string): Promise<TaskLine & { file: string }> {
  const added = await withFacts(places, async ({ config, wanted, records }) => {
    const file = join(places.checkout, config.backlog);
    if (!existsSync(file)) {
      const { readCheckout } = await import("../lanes/git/checkout.ts");
      queueFileIn(await readCheckout(places.checkout), config.backlog);
    }
    return {
      ...appendTask(file, text, (id) => wanted.byId.has(id) || records.task(id) !== undefined),
      file: config.backlog,
    };
  });
  // The line is saved; a daemon that misses this only lets it settle first.
  await call(readAddress(places)?.socket, { kind: "added", task: added.id }).catch(() => {});
  return added;
}
