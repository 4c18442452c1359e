import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { readTaskFile } from "../../../backlog/task-file.ts";
import { plural } from "../../../common/format.ts";
import type { Checkout } from "../../../lanes/git/checkout.ts";
import { prepareTaskFile } from "../../../lanes/git/untracked.ts";

const LIKELY_NAMES = ["backlog.md", "todo.md", "tasks.md"];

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

/** A task file that the owner already has. A TODO.md with no boxes is prose. */
export function findTaskFile(checkout: string): string | undefined {
  const files = [".", "docs"].flatMap((folder) => {
    const entries = existsSync(join(checkout, folder, "/")) ? readdirSync(join(checkout, folder)) : [];
    return LIKELY_NAMES.flatMap((likely) => entries.filter((name) => name.toLowerCase() === likely)).map((name) =>
      posix.join(folder, name),
    );
  });
  return files.find((file) => /^backlog/i.test(file) || hasBoxes(join(checkout, file)));
}

/** Creates the task file if it is missing, and returns a description of it. */
export function ensureTaskFile(checkout: Checkout, name: string): string {
  const file = prepareTaskFile(checkout, name);
  const text = readTaskFile(file);
  if (text !== undefined) {
    const open = parseTaskFile(text).tasks.filter(({ done, problem }) => !done && !problem).length;
    return `${name}, with ${plural(open, "open task")}${open > 0 ? " that a night will build" : ""}`;
  }
  writeFileSync(file, NEW_TASK_FILE, { flag: "wx" });
  return `${name}, new and untracked`;
}

function hasBoxes(file: string): boolean {
  try {
    return parseTaskFile(readTaskFile(file) ?? "").tasks.length > 0;
  } catch {
    // The file was only a guess, so it is no error if it cannot be read.
    return false;
  }
}
