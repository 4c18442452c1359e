import { expect, test } from "vitest";
import { json, prd, story, task, taskFile } from "../../../backlog/plans.ts";
import { uninitializedRepository } from "../../support/commands.ts";

const init = (site, ...flags) => site.cli("init", "--gate", "make test", ...flags);
const PRD = { "prd.json": prd(story(1)) };

test.each([
  ["prd.json", PRD],
  [".taskmaster/tasks/tasks.json", { ".taskmaster/tasks/tasks.json": json({ master: { tasks: [task(1)] } }) }],
  ["backlog", taskFile(1)],
  ["specs/2/tasks.md", { "specs/1/tasks.md": "- [X] T001 a\n", "specs/2/tasks.md": "- [ ] T001 a\n" }],
])("finds %s", async (name, files) => {
  const site = uninitializedRepository(files);
  expect((await init(site)).stdout).toContain(`${name}, with 1 open task`);
  expect(site.config().backlog).toBe(name);
});

test("does not choose among several lists in silence", async () => {
  const site = uninitializedRepository({ ...PRD, "TODO.md": "- [ ] a\n" });
  expect(await init(site)).toMatchObject({ code: 2, stderr: expect.stringMatching(/TODO.md.*prd.json.*--backlog/) });
  expect(site.read("nightmill.yaml")).toBe("");
  const withOwn = uninitializedRepository({ ...PRD, "BACKLOG.md": "- [ ] a\n" });
  expect((await init(withOwn)).stdout).toContain("Only BACKLOG.md is built, and not prd.json");
});

test("a missing JSON backlog is started as JSON", async () => {
  const site = uninitializedRepository({});
  await init(site, "--backlog", "prd.json");
  await site.json("add", "First");
  expect(JSON.parse(site.read("prd.json")).userStories).toMatchObject([{ id: "US-001", title: "First" }]);
});
