import type { Problem } from "../task.ts";
import { isOpenBox } from "./boxes.ts";
import { COMMENT, FENCE, type Outline } from "./outline.ts";

/** For a file with no boxes: the work that it seems to list in another form, so that it does not pass for finished. */
export function whyNoBoxes({ lines, itemEnds, blocks, blockEnds }: Outline): Problem[] {
  const say = (at: number, why: string): Problem[] => [{ line: at + 1, message: `No tasks were found: ${why}` }];
  const item = itemEnds.findIndex((end) => end > 0);
  if (item >= 0) return say(item, 'this list has no boxes. Start each task with "- [ ] ".');
  for (let at = 0; at < lines.count; at++) {
    if (blocks[at] === FENCE || blocks[at] === COMMENT) {
      const end = blockEnds[at] ?? 0;
      for (let inside = at; blocks[at] === FENCE && inside < end; inside++) {
        if (isOpenBox(lines.at(inside)))
          return say(at, "the only boxes are inside this code fence. Move them out of it.");
      }
      at = end - 1;
    } else if (lines.at(at).startsWith("|")) {
      return say(at, 'a table is not read. Give each task a "- [ ] " line.');
    }
  }
  return [];
}
