import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

test("a squash of a landing and its revert leaves the task reverted", async () => {
  const site = night({ backlog: linesFor("a") });
  const start = site.head();
  await site.run();
  await site.cli("revert", "a");
  const message = `Squash\n\n${git(site.remote, "log", "--reverse", "--format=* %B", `${start}..main`)}`;
  const squash = git(site.remote, "commit-tree", "main^{tree}", "-p", start, "-m", message);
  git(site.remote, "update-ref", "refs/heads/main", squash);
  await site.run();
  expect((await site.tasks()).a.state).toBe("reverted");
});

test("a task that is reset off the branch counts as reverted, and one that is squashed does not", async () => {
  const site = night({ backlog: linesFor("kept", "dropped after:kept") });
  const start = site.head();
  await site.run();
  git(
    site.remote,
    "update-ref",
    "refs/heads/main",
    git(site.remote, "commit-tree", "main~^{tree}", "-p", start, "-m", "Squashed"),
  );
  await site.run();
  expect(await site.tasks()).toMatchObject({ kept: { state: "landed" }, dropped: { state: "reverted" } });
  site.setBacklog(linesFor("dropped"));
  await site.cli("retry", "dropped");
  await site.run();
  expect(site.landed()).toEqual(["dropped"]);
});

const REWRITES_ONE_FILE = { files: { "a.txt": "start\n" }, builders: { "*": "echo $NIGHTMILL_TASK > a.txt" } };

test("of tasks that change the same line, those in a squash stay landed and the rest satisfy no after:", async () => {
  const site = night({ ...REWRITES_ONE_FILE, backlog: linesFor("a", "b after:a", "c after:b", "d after:c") });
  const start = site.head();
  await site.run();
  const squash = git(site.remote, "commit-tree", "main~2^{tree}", "-p", start, "-m", "Squashed");
  git(site.remote, "update-ref", "refs/heads/main", squash);
  site.setBacklog(site.read("BACKLOG.md") + linesFor("e after:d"));
  await site.run();
  const states = Object.values(await site.tasks()).map(({ id, state }) => `${id} ${state}`);
  expect(states.sort()).toEqual(["a landed", "b landed", "c reverted", "d reverted", "e waiting"]);
});

test("the tasks of a branch that was deleted unmerged can be built again", async () => {
  const site = night({ ...REWRITES_ONE_FILE, backlog: linesFor("a", "b after:a"), config: { branch: "night" } });
  await site.run();
  git(site.remote, "branch", "-D", "night");
  await site.run();
  expect((await site.tasks()).b).toMatchObject({ state: "reverted", reason: "Its commit is no longer on the branch" });
  site.setBacklog(linesFor("a", "b after:a"));
  for (const id of ["a", "b"]) await site.cli("retry", id);
  await site.run();
  expect(site.landed("night")).toEqual(["a", "b"]);
});

test("a task whose revert is reset off the branch has landed again", async () => {
  const site = night({ backlog: linesFor("a") });
  await site.run();
  await site.cli("revert", "a");
  git(site.remote, "update-ref", "refs/heads/main", "main~");
  await site.run();
  expect((await site.tasks()).a.state).toBe("landed");
});
