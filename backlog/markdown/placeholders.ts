import { hasOwnId } from "../ids.ts";
import type { TaskLine } from "../task.ts";

const PLACEHOLDER = new RegExp(
  `^[*_]*(?:${[
    /<[^<>:]+>|\[[^[\]]+\]|\{\{?[^{}]+\}\}?|\.{3}|…|todo|tbd|xxx+|placeholder|lorem ipsum.*/,
    /(?:(?:add|describe|write|put|insert) )?(?:(?:your|the|a) )?(?:(?:first|next) )?(?:tasks?|description)(?: goes)? here/,
    /(?:next )?task (?:description|title|name)|description of (?:the |your )?(?:next )?task/,
    /(?:ここに|次の)?タスクの(?:説明|内容)(?:を記[述入])?|(?:在此填写)?任务描述/,
  ]
    .map((part) => part.source)
    .join("|")})[*_.]*(?: \\[[^\\]]*\\])?$`,
  "i",
);
const LEGEND_OPEN = /(^|[(（]|= )(to.?do|pending|not started)[)）]?$/i;
const LEGEND_DONE = /(^|[(（]|= )(done|completed?)[)）]?$/i;

const LEGEND = "This looks like a legend, not a task. Put its boxes in backticks.";
const UNFILLED = "This looks like an unfilled line of a template. Say what is wanted, delete it, or add #wanted.";
const IN_TEMPLATE =
  "Most lines here are an unfilled template, and this may be part of it. Delete the template's lines, or add #wanted.";

/** Sets a problem on open tasks that look like a legend or an unfilled template, unless they are tagged `#wanted`. */
export function flagPlaceholders(tasks: TaskLine[], taggedWanted: Set<TaskLine>): void {
  const mayBePlaceholder = (task: TaskLine): boolean => !task.done && !task.proposed && !taggedWanted.has(task);
  let unfilled = 0;
  tasks.forEach((task, at) => {
    if (!mayBePlaceholder(task)) return;
    const next = tasks[at + 1];
    if (next?.done && LEGEND_OPEN.test(task.title) && LEGEND_DONE.test(next.title)) {
      task.problem = LEGEND;
    } else if (PLACEHOLDER.test(task.title)) {
      task.problem ??= UNFILLED;
      unfilled++;
    }
  });
  if (unfilled <= tasks.length / 2) return;
  // A line with an `id:` tag, such as `nightmill add` writes, did not come from a template.
  for (const task of tasks) if (mayBePlaceholder(task) && !hasOwnId(task)) task.problem ??= IN_TEMPLATE;
}
