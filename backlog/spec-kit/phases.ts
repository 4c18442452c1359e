import { toOneLine } from "../../common/format.ts";
import type { TaskLine } from "../task.ts";

const NOTE_LENGTH_MAX = 1000;
/** spec-kit's template puts a story's tests before its code. */
const TESTS_FIRST =
  "No task lands with a failing test. If yours asks for tests that fail until a later task, mark them as expected to fail. If yours makes such tests pass, remove those marks.";

/** Gives each open task the goal and the test of its phase, which stand above it and not on its line. */
export function describePhases(tasks: TaskLine[], text: string, folder: string | undefined): void {
  const notes = [...text.matchAll(/^(?:#{1,2} |\*\*(?:Purpose|Goal|Independent Test)[^*\n]*\*\*).*/gim)].reverse();
  const specification = folder ? [`The feature is specified in ${folder}/.`] : [];
  let phase: string[] = [];
  for (const task of tasks) {
    for (let note = notes.at(-1); note && note.index < task.boxAt; note = notes.at(-1)) {
      phase = note[0].startsWith("#") ? [note[0].replace(/^#+ /, "")] : [...phase.slice(0, 3), note[0]];
      notes.pop();
    }
    const context = phase.length > 1 ? phase.map((line) => toOneLine(line).slice(0, NOTE_LENGTH_MAX)) : [];
    if (!task.done) task.details = [task.details, ...context, ...specification, TESTS_FIRST].filter(Boolean).join("\n");
  }
}
