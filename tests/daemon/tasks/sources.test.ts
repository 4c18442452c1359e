import { expect, test } from "vitest";
import { json, prd, story, task, taskFile } from "../../backlog/plans.ts";
import { night } from "../../support/night.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";

const FOLDER = { ...taskFile(1), ...taskFile(2, "status: To Do\ndependencies: [TASK-1]") };
const PLANS = [
  ["prd.json", { "prd.json": prd(story(2), story(1)) }, ["us-001-cart", "us-002-cart"], ["false", "true"]],
  [
    "tasks.json",
    { "tasks.json": json({ tasks: [task(1, { subtasks: [task(1)] })] }) },
    ["1.1-master", "1-master"],
    ["pending", "done"],
  ],
  ["specs/7/tasks.md", { "specs/7/tasks.md": "- [ ] T001 a\n- [ ] T002 b\n" }, ["t001-7", "t002-7"], ["[ ]", "[X]"]],
  ["backlog/", FOLDER, ["task-1", "task-2"], ["To Do", "Done"]],
];

test.each(PLANS)("a tracked %s is completed in the landing commits", async (backlog, files, ids, [open, done]) => {
  const site = night({ files, config: { backlog } });
  await site.run();
  expect(site.landed()).toEqual(ids);
  for (const [path, text] of Object.entries(files)) {
    expect(site.onBranch(path)).toBe(text.replaceAll(open, done).trim());
    expect(site.read(path)).toBe(text);
  }
});

test.each([PLANS[0], PLANS[3]])("an untracked %s is completed in place", async (backlog, files, ids, [open, done]) => {
  const site = night({ config: { backlog } });
  writeFiles(site.checkout, files);
  const added = await site.json("add", "One more [T1] p:9");
  expect(added.warnings).toEqual([expect.stringContaining("kept as plain text")]);
  await site.run();
  expect(site.landed().toSorted()).toEqual([...ids, added.id]);
  for (const path of Object.keys(files)) {
    expect(site.read(path)).toContain(done);
    expect(site.read(path)).not.toContain(open);
  }
});

test("a task that only the branch's folder has is built, and no builder may edit the folder", async () => {
  const builders = { "task-1": "sed -i 's/To Do/Done/' backlog/tasks/*" };
  const site = night({ files: taskFile(1), builders, config: { backlog: "backlog" } });
  site.pushElsewhere(taskFile(3), "Add a task");
  await site.run();
  expect(site.landed()).toEqual(["task-3"]);
  expect((await site.tasks())["task-1"]).toMatchObject({ state: "held", reason: expect.stringContaining("task file") });
  expect((await site.cli("cancel", "TASK-1")).code).toBe(0);
});

test.each([
  ["prd.json", (title) => ({ "prd.json": JSON.stringify({ userStories: [story(1, { title })] }) }), '"passes":true'],
  ["backlog", (title) => taskFile(1, `status: To Do\nmilestone: ${title}`), "status: Done"],
])("a completion in %s merges with the owner's edit beside it", async (backlog, filesWith, done) => {
  const site = night({ files: filesWith("Serch"), config: { backlog, branch: "nightly" } });
  await site.run();
  commitFiles(site.checkout, filesWith("Search"), "Fix a typo");
  git(site.checkout, "push");
  await site.run();
  const text = site.onBranch(Object.keys(filesWith(""))[0], "nightly");
  expect(text).toContain("Search");
  expect(text).toContain(done);
  expect(site.calls()).toHaveLength(1);
});

test("a revert leaves the folder as it is", async () => {
  const site = night({ files: taskFile(1), config: { backlog: "backlog" } });
  await site.run();
  expect((await site.cli("revert", "task-1")).code).toBe(0);
  await site.run();
  expect(site.filesOnBranch()).not.toContain("task-1.txt");
  expect(site.onBranch(Object.keys(taskFile(1))[0])).toContain("status: Done");
});
