import { posix } from "node:path";
import type { Task } from "../../../backlog/task.ts";
import type { Tree } from "../../../lanes/git/tree.ts";
import { isTestFile } from "../classify-change.ts";
import type { Command } from "../commands.ts";
import { fieldsOf, jsonFields } from "../protection/sections.ts";

export const TOOLING_FOLDER = /^\.?(scripts?|ci|tools?|tooling|hack|gates?|checks?)\//;
const PRODUCT_FOLDER = /(^|\/)(src|lib|app|cmd|pkg|examples?)\//;
const ENTRY_POINT = /^(index|main|__main__|app|cli|server)\.\w+$/;
const CHECKER_NAME =
  /(^|[-_.])(check|verify|validate|gate|guard|lint|accept(ance)?|assert|smoke|(self)?test|e2e|ci|judge|health|deploy|rollback|build|setup)s?([-_.]|$)/i;

/**
 * Whether a program that a command runs is the code being checked, which a builder may change, and not the checker.
 * `task` is given if the command is that task's own `check:`.
 */
export async function isCodeUnderTest(tree: Tree, path: string, command: Command, task?: Task): Promise<boolean> {
  const name = posix.basename(path);
  if (task) {
    // A check that names a missing program or a test asks the builder to write it.
    const { target = path } = await tree.follow(path);
    if (!(await tree.entry(target)) || isTestFile(path) || PRODUCT_FOLDER.test(path)) return true;
  }
  if (CHECKER_NAME.test(name) || isTestFile(path)) return false;
  if (task && (command.captured || `${task.title}\n${task.details}`.includes(name))) return true;
  if (TOOLING_FOLDER.test(path)) return false;
  if (!name.endsWith(".sh") && (PRODUCT_FOLDER.test(path) || ENTRY_POINT.test(name))) return true;
  const { main, bin } = jsonFields((await tree.text("package.json")) ?? "");
  const shipped = [main, bin, ...Object.values(fieldsOf(bin))];
  return shipped.some((file) => typeof file === "string" && posix.normalize(file) === path);
}
