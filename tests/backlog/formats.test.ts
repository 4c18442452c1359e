import { describe, expect, test } from "vitest";
import { json, prd, sourceWith, story, task, taskFile } from "./plans.ts";

describe("spec-kit", () => {
  const list = (...lines) => sourceWith({ "specs/7/tasks.md": lines.join("\n") });

  test("only neighbours marked [P] under one heading run side by side", async () => {
    const { order } = list(
      "- **[P]**: may run in parallel",
      "## Phase 1",
      "- [ ] T001 a",
      "- [X] T002 b",
      "- [ ] T003 [P] c",
      "- [ ] T004 [US1] [P] d",
      "- [ ] T005 [P] e (depends on T003-T004 for the model)",
      "## Deferred",
      "- [ ] T006 f",
      "## Phase 2",
      "- [ ] T007 [P] g",
      "## Before we ship",
      "- [ ] Everyone agrees",
    );
    expect(await order()).toEqual([
      "t001-7<",
      "t003-7<t001-7,t002-7",
      "t004-7<t001-7,t002-7",
      "t005-7<t001-7,t002-7,t003-7,t004-7",
      "t006-7!<",
      "t007-7<t003-7,t004-7,t005-7",
      expect.stringMatching(/^everyone-agrees.*!<$/),
    ]);
  });

  test.each([
    " check: npm test",
    " and run: ./x.sh",
    " run:\u2028./x.sh",
    "\n  run: ./x.sh",
    "\ncheck: make",
    " scope: user",
  ])("%j is prose", async (text) => {
    const [read] = (await list(`- [ ] T001 Lint${text}`).read()).ranked;
    expect([read.run, read.checks, read.problem]).toEqual([undefined, [], undefined]);
    expect(`${read.title} ${read.details}`).toContain(text.trim().replace("\u2028", " "));
  });

  test("an ordinary backlog with a phase and one numbered line keeps its commands, and has no order", async () => {
    const { read } = sourceWith({ "BACKLOG.md": "## Phase 1\n- [ ] T001 a\n- [ ] b\n  check: make\n" });
    expect((await read()).ranked[1]).toMatchObject({ checks: ["make"], after: [] });
  });

  test("a task has its phase's criteria, and an id that differs from another feature's", async () => {
    const under = async (feature) => {
      const text = `Input: /specs/${feature}/\n## Phase 3\n**Independent Test**: It lists\n### Code\n- [ ] T001 Set up\n`;
      return (await sourceWith({ "BACKLOG.md": text }).read()).ranked[0];
    };
    expect(await under("001-a")).toMatchObject({ id: "t001-001-a", details: expect.stringContaining("It lists") });
    expect((await under("002-b")).id).toBe("t001-002-b");
  });
});

describe("ralph", () => {
  test("stories run one at a time by priority, with their criteria", async () => {
    const criteria = { priority: 10, acceptanceCriteria: ["check: rm x", "It works"] };
    const { order, read } = sourceWith({ "prd.json": prd(story(1, criteria), story(2, { passes: true }), story(3)) });
    expect(await order()).toEqual(["us-003-cart<us-002-cart", "us-001-cart<us-003-cart"]);
    expect((await read()).ranked[1]).toMatchObject({
      checks: [],
      details: "Acceptance criteria:\n- check: rm x\n- It works",
    });
  });

  test("faulty stories are reported at their line", async () => {
    const { problems } = await sourceWith({ "prd.json": prd(story(1), story(1), story(2, { passes: "no" })) }).read();
    expect(problems).toMatchObject([
      { line: 10, message: expect.stringContaining("Renumber") },
      { line: 16, message: expect.stringContaining('"passes"') },
    ]);
  });

  test("a corrected typo keeps the id and changes the hash", async () => {
    const read = async (title) => (await sourceWith({ "prd.json": prd(story(1, { title })) }).read()).ranked[0];
    const [before, after] = [await read("Serch"), await read("Search")];
    expect(after.id).toBe(before.id);
    expect(after.contentHash).not.toBe(before.contentHash);
  });
});

describe("task-master", () => {
  const FILE = ".taskmaster/tasks/tasks.json";

  test("honours statuses, priorities and dependencies in an untagged file", async () => {
    const statuses = ["done", "deferred", "cancelled", "review", "in-progress"].map((status, at) =>
      task(at + 1, { status }),
    );
    const tasks = [...statuses, task(6, { dependencies: [3] }), task("7", { priority: "high", dependencies: ["1"] })];
    const { order } = sourceWith({ [FILE]: json({ tasks }) });
    expect(await order()).toEqual(["7-master<1-master", "4-master!<", "5-master!<", "6-master!<"]);
  });

  test("subtasks come before their task, and share its dependencies and its state", async () => {
    const subtasks = [task(1), task(2, { status: "cancelled" }), task(3)];
    const tasks = [
      task(1, { status: "in-progress", subtasks }),
      task(2, { dependencies: [1], subtasks: [task(1, { dependencies: [2] }), task(2)] }),
      task(3, { status: "deferred", subtasks }),
    ];
    expect(await sourceWith({ [FILE]: json({ a: { tasks } }) }).order()).toEqual([
      "1.1-a<",
      "1.3-a<1.1-a",
      "1-a<1.1-a,1.3-a",
      "2.1-a<1-a,2.2-a",
      "2.2-a<1-a",
      "2-a<1-a,2.1-a,2.2-a",
    ]);
  });

  test("builds only the current tag, and says so if the work is in another", async () => {
    const text = json({ master: { tasks: [task(1, { status: "done" })] }, next: { tasks: [task(1)] } });
    expect((await sourceWith({ [FILE]: text }).read()).problems[0].message).toMatch(/in others: next/);
    expect(await sourceWith({ [FILE]: text, ".taskmaster/state.json": '{"currentTag":"next"}' }).order()).toEqual([
      "1-next<",
    ]);
  });
});

describe("Backlog.md", () => {
  test("honours the board's statuses, order and dependencies", async () => {
    const files = {
      "backlog/config.yml": "project_name: x\nstatuses: [New, Doing, Done, Dropped]\n",
      "backlog/completed/task-1 - Old.md": Object.values(taskFile(1, "status: Done"))[0],
      ...taskFile(2, "status: New\nordinal: 2\nassignee: @me\ndependencies: [task-01]"),
      ...taskFile(2.1, "status: New\nordinal: 1\nparent_task_id: TASK-2"),
      ...taskFile(3, "status: Doing"),
      ...taskFile(4, "status: Dropped"),
      ...taskFile(5, "status: new\npriority: high", "<!-- AC:BEGIN -->\n- [ ] #1 It works\n<!-- AC:END -->\n"),
      ...taskFile(6, "status: [New"),
    };
    const { order, read } = sourceWith(files, "backlog");
    expect(await order()).toEqual(["task-5<", "task-2.1<task-1", "task-2<task-1,task-2.1", "task-3!<"]);
    const { ranked, problems } = await read();
    expect(ranked[0].details).toBe("- [ ] #1 It works");
    expect(problems.map(({ fileInFolder }) => fileInFolder)).toEqual([
      "tasks/task-6 - Thing.md",
      "tasks/task-3 - Thing.md",
    ]);
  });

  test("a number that is used again gets another id", async () => {
    const createdOn = (day) => sourceWith(taskFile(1, `status: To Do\ncreated_date: '${day}'`), "backlog").order();
    expect(await createdOn("2026-01-01")).not.toEqual(await createdOn("2026-02-01"));
  });
});

test.each([
  [{ "a.json": '{"tasks":[{"title":"x","done":false}]}' }, /each with an "id"/],
  [{ "a.json": '{"items":[{"name":"x"}]}' }, /neither the "userStories"/],
  [{ "a.json": '{"tasks":[{"label":"build","command":"make"}]}' }, /neither the "userStories"/],
  [{ "a.yaml": "- title: x\n" }, /".yaml" file/],
  [{ "a.org": "* TODO x\n- [ ] y\n" }, /".org" file/],
  [{ "a.md": '[{"title":"x"}]' }, /holds JSON/],
  [{ "todo.txt": "(A) Call back\n" }, /plain text/],
  [{ "plans/a.md": "- [ ] x\n" }, /a folder, but not/, "plans"],
])("%j is named as unread, and is not written to", async (files, cause, name = undefined) => {
  const { source, read, text } = sourceWith(files, name);
  await expect(read()).rejects.toThrow(cause);
  await expect(source.add("More", () => false)).rejects.toThrow(`nightmill plan ${name ? "<file>" : source.name}`);
  await expect(source.complete(["x"])).rejects.toThrow(cause);
  for (const [path, before] of Object.entries(files)) expect(text(path)).toBe(before);
});

test("broken JSON is refused with its line", async () => {
  await expect(sourceWith({ "prd.json": '{\n"userStories": [\n<<<<<<< HEAD\n' }).read()).rejects.toThrow(
    "prd.json:3: ",
  );
});
