import type { Problem } from "../task.ts";
import { isOpenCheckbox } from "./checkbox.ts";
import { COMMENT, FENCE, type Outline } from "./outline.ts";

const OR_PLAN = "or have a planner write the lines: nightmill plan <this file>";

/** Points out work listed in some other form than checkboxes, so that the file is not mistaken for a finished one. */
export function explainNoCheckboxes({ lines, itemEnds, blocks, blockEnds }: Outline): Problem[] {
  const problemAt = (at: number, why: string): Problem[] => [{ line: at + 1, message: `No tasks were found: ${why}` }];
  const item = itemEnds.findIndex((end) => end > 0);
  if (item >= 0) return problemAt(item, `this list has no boxes. Start each task with "- [ ] ", ${OR_PLAN}`);
  for (let at = 0; at < lines.count; at++) {
    if (blocks[at] === FENCE || blocks[at] === COMMENT) {
      const end = blockEnds[at] ?? 0;
      for (let inside = at; blocks[at] === FENCE && inside < end; inside++) {
        if (isOpenCheckbox(lines.at(inside)))
          return problemAt(at, "the only boxes are inside this code fence. Move them out of it.");
      }
      at = end - 1;
    } else if (lines.at(at).startsWith("|")) {
      return problemAt(at, `a table is not read. Give each task a "- [ ] " line, ${OR_PLAN}`);
    }
  }
  return [];
}
