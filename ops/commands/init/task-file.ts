import { existsSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { backlogMdFolders } from "../../../backlog/backlog-md/source.ts";
import { MARKDOWN_NAME } from "../../../backlog/markdown/dialect.ts";
import type { ParsedTasks } from "../../../backlog/task.ts";
import { isFolder, namesIn, sourceName } from "../../../backlog/task-file.ts";
import { messageOf, UserError } from "../../../common/errors.ts";
import { listSome, plural } from "../../../common/format.ts";
import { openSource, readFromDisk } from "../../../daemon/tasks/sources.ts";
import type { Checkout } from "../../../lanes/git/checkout.ts";
import { prepareTaskFile } from "../../../lanes/git/untracked.ts";

const DEFAULT_NAME = "BACKLOG.md";
const LIKELY_NAMES = ["backlog.md", "todo.md", "tasks.md"];
const JSON_PATHS = [
  ".taskmaster/tasks/tasks.json",
  "tasks/tasks.json",
  "prd.json",
  "ralph/prd.json",
  "scripts/ralph/prd.json",
];

const NEW_TASK_FILE = `# Backlog

<!--
One box is one task. T1 is mechanical, T2 ordinary (the default), T3 architecture.

- [ ] Reject negative quantities in the cart [T1]
- [ ] Add coupon codes id:coupons scope:src/cart/**,tests/**
  Indented text belongs to the task above.
  check: npm test -- coupons
- [ ] Show the discount on the receipt after:coupons
-->
`;

/**
 * The backlog, among the task lists that the owner already has. If several have open tasks, the owner is asked.
 * `warnings` name the lists that a night will not build.
 */
export async function chooseTaskFile(
  checkout: string,
  ask: (question: string) => Promise<string | undefined>,
): Promise<{ name: string; warnings: string[] }> {
  const warnings: string[] = [];
  const found: { name: string; open: number }[] = [];
  for (const name of listCandidates(checkout)) {
    try {
      const reading = await readFromDisk(openSource(checkout, name));
      // A TODO.md with no boxes is prose.
      if (reading.tasks.length > 0 || /^backlog/i.test(name) || !MARKDOWN_NAME.test(name))
        found.push({ name, open: reading.tasks.filter(({ done }) => !done).length });
    } catch (error) {
      // Only a guess, so it is no error. A folder named backlog can be anything.
      if (!isFolder(join(checkout, name))) warnings.push(messageOf(error));
    }
  }
  const withWork = found.filter(({ open }) => open > 0);
  const describe = (lists: typeof found): string =>
    listSome(
      lists.map(({ name, open }) => `${name} (${plural(open, "open task")})`),
      10,
    );
  let name = found.find((list) => /^backlog\.md$/i.test(list.name) && (list.open > 0 || withWork.length > 1))?.name;
  if (!name && withWork.length > 1) {
    const several = `Found several task lists: ${describe(withWork)}.`;
    name = await ask(`${several}\nWhich one should be built? `);
    if (!name) throw new UserError(`${several} Nothing was written. Name one: nightmill init --backlog <path>`);
  }
  // A finished feature's list is not where the next task belongs.
  name ??= (withWork[0] ?? found.find((list) => !list.name.startsWith("specs/")))?.name ?? DEFAULT_NAME;
  const others = withWork.filter((list) => list.name !== name);
  if (others.length > 0)
    warnings.push(`Only ${name} is built, and not ${describe(others)}. To change that, edit \`backlog\`.`);
  return { name, warnings };
}

function listCandidates(checkout: string): string[] {
  const markdown = [".", "docs"].flatMap((folder) =>
    LIKELY_NAMES.flatMap((likely) =>
      namesIn(join(checkout, folder)).filter((name) => name.toLowerCase() === likely),
    ).map((name) => posix.join(folder, name)),
  );
  const features = namesIn(join(checkout, "specs")).map((feature) => `specs/${feature}/tasks.md`);
  const folders = backlogMdFolders(checkout).filter((name) => isFolder(join(checkout, name)));
  return [...markdown, ...folders, ...JSON_PATHS, ...features].filter((name) => existsSync(join(checkout, name)));
}

/** Creates the task file if it is missing and Markdown, and returns a description of it. */
export async function ensureTaskFile(checkout: Checkout, path: string): Promise<string> {
  const name = sourceName(path);
  const reading = await readFromDisk(openSource(checkout.folder, name));
  if (reading.text !== undefined) {
    const open = countBuildable(reading);
    return `${name}, with ${plural(open, "open task")}${open > 0 ? " that a night will build" : ""}`;
  }
  if (!MARKDOWN_NAME.test(name)) return `${name}, which the first \`nightmill add\` creates`;
  writeFileSync(prepareTaskFile(checkout, name), NEW_TASK_FILE, { flag: "wx" });
  return `${name}, new and untracked`;
}

const countBuildable = ({ tasks }: ParsedTasks): number =>
  tasks.filter(({ done, problem }) => !done && !problem).length;
