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
