import { appendFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { readTaskFile } from "../../backlog/task-file.ts";
import { watchFiles } from "../../backlog/watch.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

/** Watches the file. Returns a function that waits until the watcher has seen the given text. */
function startWatching(file) {
  let seen = "nothing yet";
  onTestFinished(
    watchFiles([file], () => {
      seen = readTaskFile(file);
    }),
  );
  return (text) => vi.waitFor(() => expect(seen).toBe(text), { timeout: 20_000, interval: 5 });
}

test("follows a file that is made, saved by rename, and removed with its folder", async () => {
  const folder = scratchFolder();
  const file = join(folder, "plans/BACKLOG.md");
  const sees = startWatching(file);
  for (const text of ["one", "two", "three"]) {
    writeFiles(folder, { "plans/saving": text });
    renameSync(join(folder, "plans/saving"), file);
    await sees(text);
  }
  rmSync(join(folder, "plans"), { recursive: true });
  await sees(undefined);
  writeFiles(folder, { "plans/BACKLOG.md": "back" });
  await sees("back");
});

test("follows a symlink, also after it is redirected or its target is removed and created again", async () => {
  const folder = scratchFolder();
  const link = join(folder, "BACKLOG.md");
  writeFiles(folder, { "a/list.md": "a", "b/list.md": "b" });
  symlinkSync("a/list.md", link);
  const sees = startWatching(link);
  appendFileSync(join(folder, "a/list.md"), "!");
  await sees("a!");
  rmSync(link);
  symlinkSync("b/list.md", link);
  await sees("b");
  appendFileSync(join(folder, "b/list.md"), "!");
  await sees("b!");
  rmSync(join(folder, "b/list.md"));
  await sees(undefined);
  writeFiles(folder, { "b/list.md": "back" });
  await sees("back");
});
