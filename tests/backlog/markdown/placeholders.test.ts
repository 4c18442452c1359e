import { describe, expect, test } from "vitest";
import { buildableTitles, parseLines } from "./helpers.ts";

describe("templates", () => {
  test.each(["<task>", "[Task name]", "{{title}}", "TBD", "...", "Add your first task here", "タスクの説明 [a.md]"])(
    "%j is reported as a placeholder",
    (title) => {
      const parsed = parseLines(`- [ ] ${title}`, "- [ ] Real");
      expect(buildableTitles(parsed)).toEqual(["Real"]);
      expect(parsed.problems).toEqual([{ line: 1, message: expect.stringContaining("template") }]);
    },
  );

  test.each(["Task 1", "Support <details>", "[UI] Fix [it]", "Show the task description", "<dialog> #wanted"])(
    "%j is a real task",
    (title) => expect(parseLines(`- [ ] ${title}`).problems).toEqual([]),
  );

  test("in a file of mostly placeholders, only tasks with an id: are built", () => {
    expect(
      buildableTitles(parseLines("- [ ] <a>", "- [ ] <b>", "- [ ] <c>", "- [ ] And so on", "- [ ] Real id:r")),
    ).toEqual(["Real"]);
  });
});
