import { describe, expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { dependencyProblems } from "../../../backlog/rank.ts";

const read = (...lines) => parseTaskFile(lines.join("\n"));
const built = ({ tasks }) => tasks.filter(({ done, problem }) => !done && !problem).map(({ title }) => title);

describe("sections that are not work", () => {
  test.each([
    "## Someday",
    "Someday, Maybe\n---",
    "## 🧊 Won’t do ##",
    "## 4. Out-of-scope for v1",
    "## Phase 3: Later",
    "## Definition of Done (DoD)",
    "## Quality Gates\n### Code quality",
    "## Done",
    "**Out of scope**",
    "Acceptance criteria:",
    "<details><summary>Icebox</summary>\n",
  ])("%j stops its boxes, with one problem", (heading) => {
    const reading = read("- [ ] a", "", heading, "- [ ] b", "- [ ] c", "- [x] d", "", "## Now", "- [ ] e");
    expect(built(reading)).toEqual(["a", "e"]);
    expect(reading.tasks).toHaveLength(5);
    expect(reading.problems).toEqual([{ line: 3, message: expect.stringMatching(/#skip.*#wanted/) }]);
  });

  test.each(["Deferred loading", "Cancelled orders", "Parking lot", "Future versions", "Someday #wanted"])(
    "%j is work",
    (heading) => {
      expect(read(`## ${heading}`, "- [ ] a")).toMatchObject({ tasks: [{ section: heading }], problems: [] });
    },
  );

  test.each([
    ["- Later\n  - Group\n    - [ ] a\n  - [ ] b\n- [ ] c", ["c"]],
    ["- [ ] a\nLater:\n- [ ] b\n\n**Now**\n- [ ] c", ["a", "c"]],
    ["<details>\n<summary>Later</summary>\n\n- [ ] a\n</details>\n\n- [ ] b", ["b"]],
    ["## Later\n- [ ] a\n- [ ] b #wanted\n### Soon #wanted\n- [ ] c\n### More\n- [ ] d", ["b", "c"]],
    ["- [ ] a\n  Acceptance criteria:\n  - [ ] step\n- [ ] b", ["a", "b"]],
    ["- Later\n- [ ] a", ["a"]],
  ])("the reach of a label in %j", (text, titles) => {
    expect(built(parseTaskFile(text))).toEqual(titles);
  });

  test("#skip leaves out open boxes and their problems", () => {
    const reading = read("- [ ] a #skip", "- [ ] b #ship", "## Mine <!-- #skip -->", "- [ ] c", "- [-] d", "- [x] e");
    expect(reading).toMatchObject({ tasks: [{ title: "b #ship" }, { title: "e" }], problems: [] });
  });
});

describe("templates", () => {
  test.each(["<task>", "[Task name]", "{{title}}", "TBD", "...", "Add your first task here", "タスクの説明 [a.md]"])(
    "%j is unfilled",
    (title) => {
      const reading = read(`- [ ] ${title}`, "- [ ] Real");
      expect(built(reading)).toEqual(["Real"]);
      expect(reading.problems).toEqual([{ line: 1, message: expect.stringContaining("template") }]);
    },
  );

  test.each(["Task 1", "Support <details>", "[UI] Fix [it]", "Show the task description", "<dialog> #wanted"])(
    "%j is work",
    (title) => expect(read(`- [ ] ${title}`).problems).toEqual([]),
  );

  test("a file of mostly placeholders is a template throughout", () => {
    expect(built(read("- [ ] <a>", "- [ ] <b>", "- [ ] <c>", "- [ ] And so on", "- [ ] Real id:r"))).toEqual(["Real"]);
  });
});

describe("numbered tasks", () => {
  test.each([
    "c (depends: #T1, #T2) #T3",
    "#T3 c (depends on T1 and T2)",
    "c, blocked by #T1 & #T2",
    "c after:#T1,#T2",
    "c (after #T1, #T2) #T3 p:1",
    "c #T3\n  - **Depends on:** #T1, #T2",
  ])("%j waits for both", (text) => {
    const { tasks, problems } = read("- [x] a #T1", "- [ ] #T2 b", `- [ ] ${text}`, "- [ ] d (depends: #T1)");
    expect(problems).toEqual([]);
    expect(tasks[2].after).toEqual([tasks[0].id, tasks[1].id]);
    expect(tasks.map(({ tier }) => tier)).toEqual(["T2", "T2", "T2", "T2"]);
  });

  test("a number may lead the title", () => {
    const { tasks } = read("- [ ] T001 [P] a", "- [ ] T002 b (depends on T001)");
    expect(tasks[1]).toMatchObject({ title: "T002 b", after: [tasks[0].id] });
  });

  test.each([
    ["#T1 #T1 #T3", ["T1", "T1", "T3"], 0],
    ["#T3 #T1", ["T3", "T1"], 0],
    ["#t1 #t2 #t3", ["T1", "T2", "T3"], 0],
    ["#T1 #T3 #T4 #T12", ["T2", "T2", "T2", "T2"], 0],
    ["#T1 #T2 #T3", ["T2", "T2", "T2"], 3],
    ["#T1 #T1 #T4 #T5", ["T2", "T2", "T2", "T2"], 4],
    ["#T1 #T1 #T4", ["T1", "T1", "T2"], 1],
  ])("tiers or numbers: %s", (marks, tiers, problems) => {
    const reading = read(...marks.split(" ").map((mark, at) => `- [ ] Fix ${at} ${mark}`));
    expect(reading.tasks.map(({ tier }) => tier)).toEqual(tiers);
    expect(reading.problems).toHaveLength(problems);
    expect(reading.tasks[0].id).toBe(read("- [ ] Fix 0").tasks[0].id);
  });

  test("a number that no line has, or two, stops what waits for it", () => {
    const { tasks } = read("- [ ] a #T7", "- [ ] b #T7", "- [ ] c (depends: #T7)", "- [ ] d (depends: #T8) id:d");
    expect(tasks[2].problem).toContain("both line 1 and line 2");
    expect(dependencyProblems(tasks, () => false).get("d")).toContain("names no task");
  });

  test.each(["(depends: coupons)", "(blocked by the redesign)", "(depends on #12)", "\n  Depends on: the new API"])(
    "%j is asked about",
    (text) => expect(read(`- [ ] Fix ${text}`).tasks[0].problem).toContain("must come first"),
  );

  test.each(["(depends on the locale)", "(needs T3)", "`(depends: #T2)`", "\n  Depends on: none", "after T2 ships"])(
    "%j is prose",
    (text) => expect(read(`- [ ] Fix ${text}`)).toMatchObject({ tasks: [{ after: [] }], problems: [] }),
  );
});

describe("odd shapes", () => {
  test.each([12, 5000])("a list %i deep hides nothing after it", (depth) => {
    expect(built(read(`${"- ".repeat(depth)}deep`, "- [ ] a"))).toEqual(["a"]);
  });

  test("a line of millions of spaces hides nothing after it", () => {
    expect(built(read("日", `-${" ".repeat(15e6)}x`, "- [ ] a"))).toEqual(["a"]);
  });

  test("blank lines after a task are no part of its size", () => {
    expect(built(read("- [ ] a", "\n".repeat(70_000), "- [ ] b"))).toEqual(["a", "b"]);
  });

  test("problems past a thousand are counted", () => {
    const { problems } = parseTaskFile("- [?] a\n".repeat(1500));
    expect(problems).toHaveLength(1001);
    expect(problems.at(-1)).toEqual({ line: 1001, message: expect.stringContaining("500") });
  });
});
