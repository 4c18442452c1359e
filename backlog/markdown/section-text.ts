import type { TaskLine } from "../task.ts";
import { TASK_BYTES_MAX } from "./entries.ts";
import { isHeading, type Outline } from "./outline.ts";

const LENGTH_MAX = TASK_BYTES_MAX / 4;
const CUT_SHORT = "\n(The rest of the section is left out.)";

/**
 * Gives each open task the text that stands under its heading, outside any task. In some plans that text is the task,
 * and the box says no more than "complete". `boxes` has the line of each box, with the line after its last one.
 */
export function attachSectionTexts(
  { lines, blocks, blockEnds }: Outline,
  tasks: TaskLine[],
  boxes: Map<number, number>,
): void {
  let next = 0;
  let text = "";
  let hasHeading = false;
  for (let at = 0; at <= lines.count; at++) {
    const boxEnd = boxes.get(at + 1);
    if (boxEnd) at = boxEnd - 2;
    else if (at < lines.count && !isHeading(blocks[at] ?? 0)) {
      if (hasHeading && text.length <= LENGTH_MAX) text += `${lines.at(at).trimEnd()}\n`;
    } else {
      const words = text.length > LENGTH_MAX ? text.slice(0, LENGTH_MAX) + CUT_SHORT : text;
      const tidy = words.replace(/\n{3,}/g, "\n\n").trim();
      for (let task = tasks[next]; task && task.line <= at; task = tasks[++next])
        if (tidy && !task.done) task.sectionText = tidy;
      text = "";
      hasHeading = true;
      at = Math.max(at, (blockEnds[at] ?? 0) - 1);
    }
  }
}
