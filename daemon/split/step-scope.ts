import { posix } from "node:path";
import { quoted } from "../../backlog/markdown/excerpt.ts";
import { createScopeMatcher } from "../../backlog/scope.ts";
import type { Goal, Task } from "../../backlog/task.ts";
import type { Config } from "../../config/config.ts";
import { namedPathsOf } from "../../gates/contract/check.ts";
import { findProtectedChanges } from "../../gates/contract/protection/protection.ts";
import type { Objects } from "../../lanes/git/objects.ts";
import { Tree } from "../../lanes/git/tree.ts";
import type { PlanRules } from "./check-plan.ts";

/**
 * Refuses a scope that reaches outside the line's, or names a protected file that the owner did not name. The contract
 * holds every step's change to the same rules, but only after a builder has been paid.
 */
export function createScopeJudge(
  { objects, config }: { objects: Objects; config: Config },
  task: Task,
  head: string,
): PlanRules["judgeScope"] {
  const tree = new Tree(objects, head);
  const allowed = namedPathsOf(task.goal ?? task);
  return async (asked) => {
    const globs = asked.filter((glob) => !glob.startsWith("!"));
    const outside = globs.filter((glob) => !liesInside(glob, task) || !liesInside(glob, task.goal ?? task));
    const named = globs
      .map((glob) => posix.normalize(glob))
      .filter((path) => !path.includes("*") && !allowed.has(path));
    const input = { objects, config, task, base: head, commit: head };
    const faults = [
      ...outside.map((glob) => `${quoted(glob)} is outside the task's scope.`),
      ...(await findProtectedChanges(input, named.filter(isInRepository), tree, tree)).map(
        ({ path, reason }) => `${quoted(path)} ${reason}, and only the owner can allow it. Leave it out of the scope.`,
      ),
    ];
    // The scope of the owner's line binds every step by itself, and that of a step has to be handed down.
    return { scope: asked.length === 0 && task.goal ? task.scope : asked, faults };
  };
}

const isInRepository = (path: string): boolean => !/^(\/|\.\.?(\/|$))/.test(path);

/** Tries one path that the glob stands for. */
function liesInside(glob: string, { scope, artifacts }: Goal): boolean {
  if (scope.length === 0 || scope.includes(glob)) return true;
  const path = posix.normalize(glob).replace(/\/$/, "").replaceAll("**", "_/_").replace(/[*?]/g, "_");
  return createScopeMatcher([...scope, ...artifacts])(path);
}
