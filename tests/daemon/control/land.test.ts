import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { NO_BAD } from "../../support/scenarios.ts";
import { commitFiles, git, writeFiles } from "../../support/scratch.ts";

describe("the owner's own work", () => {
  test.each(["with", "without"])("check, land and revert go through the gates, %s a daemon", async (way) => {
    const site = night({
      backlog: linesFor("a", "b after:a #proposed"),
      tracked: true,
      config: { gates: { test: NO_BAD } },
    });
    await site.run();
    if (way === "with") await site.daemon();
    git(site.checkout, "checkout", "-b", "mine");
    commitFiles(site.checkout, { one: "1" }, "First");
    commitFiles(site.checkout, { two: "2" }, "Second");
    writeFiles(site.checkout, { bad: "" });
    expect(await site.cli("check")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Gate test exited with 1"),
    });
    expect((await site.cli("land", "mine")).code).toBe(0);
    expect(git(site.remote, "log", "--format=%s", "main")).toBe("Second\nFirst\nDo a\nStart");

    const head = site.head();
    expect((await site.cli("land", "mine")).stdout).toContain("landed already");
    expect(site.events("task.verified")).toEqual([]);
    commitFiles(site.checkout, {}, "Bad");
    expect(await site.cli("land")).toMatchObject({ code: 1, stderr: expect.stringContaining("did not land") });
    expect([site.head(), (await site.cli("land", "no-such")).code]).toEqual([head, 2]);

    expect((await site.cli("revert", "a")).code).toBe(0);
    expect(site.filesOnBranch()).toEqual(["BACKLOG.md", "README.md", "nightmill.yaml", "one", "two"]);
    await site.cli("approve", "b");
    expect(await site.tasks()).toMatchObject({
      a: { state: "reverted" },
      b: { state: "waiting", reason: "It waits for a, which is reverted" },
    });
    expect([(await site.cli("revert", "a")).code, site.calls()]).toEqual([1, ["a"]]);
  });

  test("reverting a revert brings the task back, also for a ledger that is new", async () => {
    const site = night({ backlog: linesFor("a") });
    const stateOfA = async () => (await site.tasks()).a.state;
    const revertLast = async () => expect((await site.cli("revert", site.landed().at(-1))).code).toBe(0);
    await site.run();
    await revertLast();
    await revertLast();
    expect([await stateOfA(), site.onBranch("a.txt")]).toEqual(["landed", "a"]);
    await revertLast();
    expect(await stateOfA()).toBe("reverted");

    git(site.checkout, "pull");
    git(site.checkout, "revert", "--no-edit", "HEAD");
    git(site.checkout, "push");
    rmSync(site.state, { recursive: true });
    await site.run();
    expect([await stateOfA(), site.calls()]).toEqual(["landed", ["a"]]);
  });

  test("a revert made by hand is noticed", async () => {
    const site = night({ backlog: linesFor("a") });
    await site.run();
    git(site.checkout, "pull");
    git(site.checkout, "revert", "--no-edit", "HEAD");
    git(site.checkout, "push");
    await site.run();
    expect([(await site.tasks()).a.state, site.calls()]).toEqual(["reverted", ["a"]]);
  });
});

test("`land` does not take work that was reverted for landed", async () => {
  const site = night();
  commitFiles(site.checkout, { mine: "x" });
  site.pushElsewhere({ other: "y" });
  await site.cli("land");
  site.pushElsewhere({ mine: null });
  expect(await site.cli("land")).toMatchObject({ code: 1, stderr: expect.stringContaining("taken back") });
});

test("the owner can land the fix for gates that cannot run", async () => {
  const site = night({ backlog: linesFor("a"), config: { gates: { test: "./test.sh" } } });
  commitFiles(site.checkout, { "test.sh": "#!/bin/sh\nsleep 1.5\n" }, "Add the gate");
  expect((await site.cli("land")).code).toBe(0);
  expect(site.filesOnBranch()).toContain("test.sh");
});
