import { lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { patchFile } from "../../backlog/patch-file.ts";
import { writeFiles } from "../support/scratch.ts";
import { json, prd, sourceWith, story, task, taskFile } from "./plans.ts";

const asSavedOnWindows = (text) => `\uFEFF${text.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`;
const [[TASK_FILE, TASK_TEXT]] = Object.entries(taskFile(1, "status: 'To Do' # soon", "é\n"));

test.each([
  ["prd.json", prd(story(1, { title: "é" }), story(2)), "false", "true", "us-003-cart"],
  ["prd.json", JSON.stringify({ userStories: [story(1)] }), "false", "true", "us-002"],
  ["tasks.json", json({ a: { tasks: [task(1), task(9)], metadata: { x: 1 } } }), '"pending"', '"done"', "10-a"],
  ["specs/7/tasks.md", "- [ ] T001 é\n- [ ] T002 b\n\n## Notes\n", "[ ]", "[X]", "t003-7"],
  [TASK_FILE, TASK_TEXT, "'To Do'", "Done", expect.stringMatching(/^task-2-/)],
])("completing and adding change nothing else in %s", async (path, clean, open, done, id) => {
  for (const before of [clean, asSavedOnWindows(clean)]) {
    const { source, read, text } = sourceWith({ [path]: before }, path === TASK_FILE ? "backlog" : path);
    const [first] = (await read()).ranked;
    await source.complete([first.id, "unknown"]);
    const completed = text(path);
    expect(completed).toBe(before.replace(open, done));

    const added = await source.add('Say "hi": no\nThen run: ./x.sh', () => false);
    expect(added).toMatchObject({ id, title: expect.stringContaining('Say "hi": no'), checks: [] });
    expect(added.details).toContain("Then run: ./x.sh");
    expect(await read()).toMatchObject({ problems: [] });
    expect((await read()).ranked.at(-1).id).toBe(added.id);
    const now = text(path);
    let kept = 0;
    while (kept < completed.length && now[kept] === completed[kept]) kept++;
    expect(now.endsWith(completed.slice(kept))).toBe(true);
    if (before.includes("\r")) expect(now).not.toMatch(/[^\r]\n/);
    await expect(source.add('Say "hi": no', () => false)).rejects.toThrow("the same title");
  }
});

test("the first story is laid out like its file, with a number that no past task has", async () => {
  const { source, text } = sourceWith({ "prd.json": '{\n  "userStories": []\n}\n' }, "prd.json");
  await source.add("First", (id) => id === "us-001");
  expect(text()).toBe(
    json({
      userStories: [
        {
          id: "US-002",
          title: "First",
          description: "",
          acceptanceCriteria: [],
          priority: 1,
          passes: false,
          notes: "",
        },
      ],
    }),
  );
});

test("a patch keeps a save that came meanwhile, a link and the permissions", () => {
  const { checkout } = sourceWith({ "a.json": "" });
  const [link, file] = ["link", "file"].map((name) => join(checkout, name));
  writeFileSync(file, "open", { mode: 0o600 });
  symlinkSync(file, link);
  patchFile(link, (text) => {
    if (text === "open") writeFileSync(file, "open, and more");
    return text.replace("open", "finished");
  });
  expect(readFileSync(file, "utf8")).toBe("finished, and more");
  expect([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
});

test("a folder tells of a new task", async () => {
  const { checkout, source } = sourceWith(taskFile(1), "backlog");
  const version = source.version();
  const onChange = vi.fn();
  const stop = await source.watch(onChange);
  writeFiles(checkout, taskFile(2));
  await vi.waitUntil(() => onChange.mock.calls.length > 0, { timeout: 30_000 });
  stop();
  expect(source.version()).not.toBe(version);
});
