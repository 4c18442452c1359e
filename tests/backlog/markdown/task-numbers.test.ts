import { describe, expect, test } from "vitest";
import { findDependencyProblems } from "../../../backlog/rank.ts";
import { parseLines } from "./helpers.ts";

describe("numbered tasks", () => {
  test.each([
    "c (depends: #T1, #T2) #T3",
    "#T3 c (depends on T1 and T2)",
    "c, blocked by #T1 & #T2",
    "c after:#T1,#T2",
    "c (after #T1, #T2) #T3 p:1",
    "c #T3\n  - **Depends on:** #T1, #T2",
  ])("%j depends on both earlier tasks", (text) => {
    const { tasks, problems } = parseLines("- [x] a #T1", "- [ ] #T2 b", `- [ ] ${text}`, "- [ ] d (depends: #T1)");
    expect(problems).toEqual([]);
    expect(tasks[2].after).toEqual([tasks[0].id, tasks[1].id]);
    expect(tasks.map(({ tier }) => tier)).toEqual(["T2", "T2", "T2", "T2"]);
  });

  test("a title may start with its number", () => {
    const { tasks } = parseLines("- [ ] T001 [P] a", "- [ ] T002 b (depends on T001)");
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
  ])("tells tiers from task numbers in %s", (marks, tiers, problems) => {
    const parsed = parseLines(...marks.split(" ").map((mark, at) => `- [ ] Fix ${at} ${mark}`));
    expect(parsed.tasks.map(({ tier }) => tier)).toEqual(tiers);
    expect(parsed.problems).toHaveLength(problems);
    expect(parsed.tasks[0].id).toBe(parseLines("- [ ] Fix 0").tasks[0].id);
  });

  test("a dependency on a missing or duplicate number stops the task", () => {
    const { tasks } = parseLines("- [ ] a #T7", "- [ ] b #T7", "- [ ] c (depends: #T7)", "- [ ] d (depends: #T8) id:d");
    expect(tasks[2].problem).toContain("both line 1 and line 2");
    expect(findDependencyProblems(tasks, () => false).get("d")).toContain("names no task");
  });

  test.each(["(depends: coupons)", "(blocked by the redesign)", "(depends on #12)", "\n  Depends on: the new API"])(
    "%j is reported as a possible dependency",
    (text) => expect(parseLines(`- [ ] Fix ${text}`).tasks[0].problem).toContain("must come first"),
  );

  test.each(["(depends on the locale)", "(needs T3)", "`(depends: #T2)`", "\n  Depends on: none", "after T2 ships"])(
    "%j is prose",
    (text) => expect(parseLines(`- [ ] Fix ${text}`)).toMatchObject({ tasks: [{ after: [] }], problems: [] }),
  );
});
