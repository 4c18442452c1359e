import { describe, expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { buildableTitles, parseLines } from "./helpers.ts";

describe("inactive sections", () => {
  test.each([
    "## Someday",
    "Someday, Maybe\n---",
    "## 🧊 Won’t do ##",
    "## 4. Out-of-scope for v1",
    "## Phase 3: Later",
    "## Definition of Done (DoD)",
    "## Quality Gates\n### Code quality",
    "## Done",
    "## Future Ideas",
    "## Possible future improvements",
    "**Acceptance :**",
    "**Out of scope**",
    "Acceptance criteria:",
    "<details><summary>Icebox</summary>\n",
  ])("%j stops its boxes, with one problem", (heading) => {
    const parsed = parseLines("- [ ] a", "", heading, "- [ ] b", "- [ ] c", "- [x] d", "", "## Now", "- [ ] e");
    expect(buildableTitles(parsed)).toEqual(["a", "e"]);
    expect(parsed.tasks).toHaveLength(5);
    expect(parsed.problems).toEqual([{ line: 3, message: expect.stringMatching(/#skip.*#wanted/) }]);
  });

  test("a document with a checklist under each heading queues nothing, and offers to plan it", () => {
    const parsed = parseLines(
      ...["Search", "Export", "Print"].map((name) => `## ${name}\n**Acceptance:**\n- [ ] ${name} works`),
    );
    expect(buildableTitles(parsed)).toEqual([]);
    expect(parsed.problems).toEqual([{ line: 2, message: expect.stringContaining("nightmill plan <file>") }]);
  });

  test.each(["Deferred loading", "Cancelled orders", "Parking lot", "Future versions", "Someday #wanted"])(
    "%j is an ordinary heading",
    (heading) => {
      expect(parseLines(`## ${heading}`, "- [ ] a")).toMatchObject({ tasks: [{ section: heading }], problems: [] });
    },
  );

  test.each([
    ["- Later\n  - Group\n    - [ ] a\n  - [ ] b\n- [ ] c", ["c"]],
    ["- [ ] a\nLater:\n- [ ] b\n\n**Now**\n- [ ] c", ["a", "c"]],
    ["<details>\n<summary>Later</summary>\n\n- [ ] a\n</details>\n\n- [ ] b", ["b"]],
    ["## Later\n- [ ] a\n- [ ] b #wanted\n### Soon #wanted\n- [ ] c\n### More\n- [ ] d", ["b", "c"]],
    ["- [ ] a\n  Acceptance criteria:\n  - [ ] step\n- [ ] b", ["a", "b"]],
    ["- Later\n- [ ] a", ["a"]],
  ])("a label covers only its own tasks in %j", (text, titles) => {
    expect(buildableTitles(parseTaskFile(text))).toEqual(titles);
  });

  test("#skip leaves out open boxes and their problems", () => {
    const parsed = parseLines(
      "- [ ] a #skip",
      "- [ ] b #ship",
      "## Mine <!-- #skip -->",
      "- [ ] c",
      "- [-] d",
      "- [x] e",
    );
    expect(parsed).toMatchObject({ tasks: [{ title: "b #ship" }, { title: "e" }], problems: [] });
  });
});
