import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import type { TaskLine } from "../../backlog/task.ts";
import { sourceName } from "../../backlog/task-file.ts";
import { didYouMean } from "../../common/errors.ts";
import type { Paths } from "../../config/paths.ts";
import { sendToDaemon } from "../../daemon/control/address.ts";
import { openSource } from "../../daemon/tasks/sources.ts";
import { withFacts } from "../status/facts.ts";

export interface AddedTask extends TaskLine {
  file: string;
  /** What the owner must still do for the task to be built. */
  warnings: string[];
}

/** Adds the owner's text to the backlog, under an id that no line and no past task has. */
export async function addTask(paths: Paths, text: string): Promise<AddedTask> {
  const added = await withFacts(paths, async ({ config, backlog, records }) => {
    const name = sourceName(config.backlog);
    const isTaken = (id: string): boolean => backlog.byId.has(id) || records.task(id) !== undefined;
    const line = await openSource(paths.checkout, name).add(text, isTaken);
    const unknown = line.after.filter((id) => !isTaken(id));
    const warnings = unknown.map(
      (id) =>
        `"after:${id}" names no task, so this one is not built until there is one.${didYouMean(id, backlog.byId.keys())}`,
    );
    if (hasUnreadTags(line))
      warnings.push(`Its tags or commands are not read in ${name}, and were kept as plain text.`);
    return { ...line, file: name, warnings };
  });
  // The line is saved; a daemon that misses this message only starts the task a little later.
  await sendToDaemon(paths, { kind: "added", task: added.id }).catch(() => {});
  return added;
}

/** Whether the task's text still holds something that a Markdown backlog would have taken out of it as a tag. */
function hasUnreadTags({ title, details }: TaskLine): boolean {
  const [asMarkdown] = parseTaskFile(`- [ ] ${title}\n${details.replace(/^/gm, "  ")}`).tasks;
  return asMarkdown?.title !== title || asMarkdown.checks.length > 0 || asMarkdown.run !== undefined;
}
