import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { writePlan } from "../../../backlog/markdown/write-plan.ts";
import { snapshotOf } from "../../../backlog/snapshot.ts";
import { allStepsOf } from "../../../daemon/split/stage.ts";
import { scratchFolder } from "../../support/scratch.ts";

function read(backlog, parking = "") {
  const files = { "BACKLOG.md": backlog, "PARKING.md": parking };
  const readings = Object.entries(files).map(([file, text]) => ({ ...parseTaskFile(text), file, tracked: false }));
  return snapshotOf(readings, "file", () => false);
}
const outline = ({ ranked }) => ranked.map(({ id, stepOf }) => (stepOf ? `${stepOf}>${id}` : id));
const box = (id, indent = 0) => `${" ".repeat(indent)}- [ ] Do it id:${id}\n`;

test.each([
  ["boxes with no marker are details", box("a #plan") + box("b", 2), ["a"]],
  [
    "only the boxes after the marker",
    `${box("a")}${box("x", 2)}  #steps\n${box("b", 2)}${box("c")}`,
    ["a", "a>b", "c"],
  ],
  [
    "steps of a step",
    `${box("a")}  #steps\n${box("b", 2)}    #steps\n${box("c", 4)}\n${box("d", 2)}`,
    ["a", "a>b", "b>c", "a>d"],
  ],
  ["a heading ends the list", `${box("a")}  #steps\n## More\n${box("b", 2)}`, ["a", "b"]],
  ["a marker in a fence is text", `${box("a")}  \`\`\`\n  #steps\n  \`\`\`\n${box("b", 2)}`, ["a"]],
  ["a skipped line takes its steps along", `${box("a #skip")}  #steps\n${box("b", 2)}`, []],
])("which boxes are steps: %s", (_, text, expected) => {
  expect(outline(read(text))).toEqual(expected);
});

test("steps in another file rank under their line, and wait for what it waits for", () => {
  const backlog = read(box("z") + box("a after:z") + box("y"), `${box("p")}- #steps of a\n${box("b", 2)}${box("q")}`);
  expect(outline(backlog)).toEqual(["z", "a", "a>b", "y", "p", "q"]);
  expect(["a", "b"].map((id) => backlog.byId.get(id).after)).toEqual([["z", "b"], ["z"]]);
});

test.each([
  ["is ticked", "- [x] Done id:a\n"],
  ["has gone", ""],
])("an open step whose line %s is a problem, and is not built", (what, text) => {
  const { ranked, problems } = read(text, `- #steps of a\n${box("b", 2)}`);
  expect([ranked, problems]).toMatchObject([[], [{ line: 2, message: expect.stringContaining(what) }]]);
});

test("a step that repeats its line's id is a problem, and not a step of itself", () => {
  const backlog = read(box("a"), `- #steps of a\n${box("a", 2)}`);
  expect([allStepsOf("a", backlog), backlog.problems[0].message]).toEqual([[], expect.stringContaining("repeats")]);
});

test("a script cannot be split", () => {
  expect(read(box("a #plan run: make docs")).problems[0].message).toContain("cannot be split");
});

test.each([
  ["\uFEFF- [ ] Größe id:a", '\uFEFF- [ ] Größe id:a\n  #steps of a "A"\n  - [ ] One id:a.1'],
  ["1. [ ] A id:a\r\n   é\r\n\r\nEnd", '1. [ ] A id:a\r\n   é\r\n   #steps of a "A"\r\n   - [ ] One id:a.1\r\n\r\nEnd'],
  [
    "- Area\n\t- [ ] A id:a\n\t- [ ] B\n",
    '- Area\n\t- [ ] A id:a\n\t  #steps of a "A"\n\t  - [ ] One id:a.1\n\t- [ ] B\n',
  ],
  ["- [ ] A id:a\n  #steps\n", '- [ ] A id:a\n  #steps of a "A"\n  - [ ] One id:a.1\n'],
  ["- #steps of a\n- [ ] B\n", '- #steps of a "A"\n  - [ ] One id:a.1\n- [ ] B\n'],
  ["- [ ] B\n## Someday\n", '- [ ] B\n## Someday\n\n## Added\n\n- #steps of a "A"\n  - [ ] One id:a.1\n'],
])("a plan is written once, and nothing else in %j changes", (before, after) => {
  const file = join(scratchFolder(), "BACKLOG.md");
  writeFileSync(file, before);
  const one = { id: "a.1", title: "One", details: "", tier: "T2", after: [], scope: [], checks: [], proposed: false };
  const plan = { stepsOf: { id: "a", title: "A" }, tasks: [one] };
  expect([writePlan(file, plan), writePlan(file, plan), readFileSync(file, "utf8")]).toEqual([true, true, after]);
});
