import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import { findDependencyProblems, rankTasks } from "../../backlog/rank.ts";

const tasksOf = (...lines) => parseTaskFile(lines.map((line) => `- [ ] Task id:${line}`).join("\n")).tasks;
const ranked = (tasks, order) => rankTasks(tasks, order).map(({ id }) => id);

test("ranks by priority, then tier, then file order", () => {
  const tasks = tasksOf("a [T3]", "b", "c [T1]", "d", "e p:1 [T3]");
  expect(ranked(tasks, ["T1", "T2", "T3"])).toEqual(["e", "c", "b", "d", "a"]);
  expect(ranked(tasks, ["T3"])).toEqual(["e", "a", "c", "b", "d"]);
  expect(ranked(tasks, "file")).toEqual(["e", "a", "b", "c", "d"]);
});

test("a task inherits the priority of whatever waits on it", () => {
  expect(ranked(tasksOf("x p:2", "a p:9", "b after:a", "c p:0 after:b"), "file")).toEqual(["a", "b", "c", "x"]);
});

test("unknown and circular dependencies are reported", () => {
  const tasks = tasksOf("coupons", "a after:cupons", "b after:c", "c after:b", "d after:b,landed", "e after:e");
  expect(Object.fromEntries(findDependencyProblems(tasks, (id) => id === "landed"))).toEqual({
    a: '"after:cupons" names no task. Did you mean "coupons"?',
    b: '"after:c" is circular: b, c wait for each other. Remove one link.',
    c: '"after:b" is circular: b, c wait for each other. Remove one link.',
    e: '"after:e" is circular: the task waits for itself. Remove it.',
  });
});

test("a task that has landed breaks a cycle", () => {
  expect(findDependencyProblems(tasksOf("a after:b", "b after:a"), (id) => id === "a").size).toBe(0);
});

test("exactly the tasks that lead back to themselves are circular", () => {
  const graphs = fc.array(fc.subarray([0, 1, 2, 3, 4, 5], { maxLength: 2 }), { minLength: 6, maxLength: 6 });
  const property = fc.property(graphs, (edges) => {
    const tasks = tasksOf(...edges.map((after, id) => `${id} ${after.map((needed) => `after:${needed}`).join(" ")}`));
    const circular = edges.flatMap((after, id) => {
      const reached = new Set(after);
      for (const from of reached) for (const to of edges[from]) reached.add(to);
      return reached.has(id) ? [`${id}`] : [];
    });
    expect([...findDependencyProblems(tasks, () => false).keys()].sort()).toEqual(circular);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a cycle of 100,000 tasks does not overflow the stack", () => {
  const [task] = tasksOf("a");
  const tasks = Array.from({ length: 100_000 }, (_, at) => ({
    ...task,
    id: `${at}`,
    after: [`${(at + 1) % 100_000}`],
  }));
  expect(rankTasks(tasks, "file")).toHaveLength(100_000);
  expect(findDependencyProblems(tasks, () => false).size).toBe(100_000);
});
