// Small plans in each tool's format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { snapshotOf } from "../../backlog/snapshot.ts";
import { openSource, readFromDisk } from "../../daemon/tasks/sources.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
export const story = (number, more) => ({
  id: `US-00${number}`,
  title: `Story ${number}`,
  priority: number,
  passes: false,
  ...more,
});
export const prd = (...userStories) => json({ branchName: "ralph/cart", userStories });
export const task = (id, more) => ({ id, title: `Task ${id}`, status: "pending", dependencies: [], ...more });
export const taskFile = (number, fields = "status: To Do", body = "") => ({
  [`backlog/tasks/task-${number} - Thing.md`]: `---\nid: TASK-${number}\ntitle: Thing ${number}\n${fields}\n---\n${body}`,
});

/** The source `name`, in a scratch folder with these files. */
export function sourceWith(files, name = Object.keys(files)[0]) {
  const checkout = scratchFolder();
  writeFiles(checkout, files);
  const source = openSource(checkout, name);
  const read = async () => snapshotOf([await readFromDisk(source)], "file", () => false);
  return {
    checkout,
    source,
    read,
    text: (path = name) => readFileSync(join(checkout, path), "utf8"),
    /** What each open task waits for, in rank order. */
    order: async () => (await read()).ranked.map(({ id, after, problem }) => `${id}${problem ? "!" : ""}<${after}`),
  };
}
