import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { killedHalfway } from "../../support/scenarios.ts";
import { writeFiles } from "../../support/scratch.ts";

describe("worktrees", () => {
  test("a link out of a worktree is never followed when it is reset", async () => {
    const builders = { a: "ln -s $MARKS/precious deps; ln -s $MARKS/precious ignored", b: "touch b" };
    const site = night({
      files: { ".gitignore": "ignored\n" },
      backlog: linesFor("a", "b"),
      builders,
      config: { lanes: 1, setup: "true", limits: { attempts: 1 } },
    });
    site.setMark("precious/file", "kept");
    await site.run();
    rmSync(join(site.state, "trees", "lane-1.index"));
    await site.cli("add", "Do c id:c");
    await site.run();
    expect([site.landed(), site.mark("precious/file")]).toEqual([["b", "c"], "kept"]);
  });

  test("work that cannot be put under a ref is not reset", async () => {
    const { site } = await killedHalfway({ lanes: 1 });
    const blocker = join(site.state, "clone.git/refs/nightmill/attempts/a/1/in-the-way");
    writeFiles("/", { [blocker]: `${site.head()}\n` });
    await site.cli("add", "Do b id:b");
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("task.faulted").length > 0);
    expect([existsSync(join(site.state, "trees/lane-1/half")), site.calls()]).toEqual([true, ["a"]]);
    rmSync(join(blocker, ".."), { recursive: true });
    await ended;
    expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["half", "rest", "b.txt"]));
  });

  test("the pool stays fixed, and each builder starts from the newest head with nothing of the last", async () => {
    const ids = Array.from({ length: 12 }, (_, index) => `t${index}${index ? ` after:t${index - 1}` : ""}`);
    const site = night({
      backlog: linesFor(...ids),
      builders: { "*": 'git status --porcelain >> $MARKS/dirt; seen=$(ls t* | wc -l); echo $seen > "$NIGHTMILL_TASK"' },
    });
    await site.run();
    expect([site.mark("dirt"), site.onBranch("t11").trim()]).toEqual(["", "11"]);
    expect(readdirSync(join(site.state, "trees")).filter((name) => /^\w+-\d+$/.test(name)).length).toBeLessThanOrEqual(
      4,
    );
  });

  test.each([
    [
      "stale locks",
      (state) => writeFiles(state, { "trees/lane-1.index.lock": "", "clone.git/refs/nightmill/attempts/a/1.lock": "" }),
    ],
    ["a torn index", (state) => writeFiles(state, { "trees/lane-1.index": "torn", "trees/gate-1.index": "torn" })],
    ["a missing .git", (state) => rmSync(join(state, "trees/lane-1/.git"), { recursive: true })],
  ])("a restart repairs %s and keeps the work", async (_, damage) => {
    const { site } = await killedHalfway();
    damage(site.state);
    await site.run();
    expect(site.filesOnBranch()).toEqual(["README.md", "half", "nightmill.yaml", "rest"]);
    expect(site.calls()).toEqual(["a", "a"]);
  });

  test("when no task can start, that is recorded, said once, charged to none, and ends by itself", async () => {
    const setup = 'case "$PWD" in *lane-*) [ -e $MARKS/mended ] || { echo registry is down; exit 1; } ;; esac';
    const site = night({ backlog: linesFor("a", "b", "c", "d"), config: { setup } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("trouble.persists").length > 0);
    expect((await site.cli("status")).stdout).toContain("registry is down");
    site.setMark("mended");
    const { stdout } = await ended;
    expect(stdout.match(/Several tasks in a row/g)).toHaveLength(1);
    expect([site.landed().length, site.calls().length, site.events("task.failed")]).toEqual([4, 4, []]);
    expect(site.read("PARKING.md")).toContain("recurring error");
  });
});

test("what one task ignores does not land with the next in its lane", async () => {
  const builders = { a: "echo out/ > .gitignore; mkdir out; touch out/junk", b: "touch b $MARKS/go" };
  const site = night({
    backlog: linesFor("a", "b"),
    builders,
    config: { lanes: 1, gates: { test: awaitMark("go") } },
  });
  await site.run();
  expect(site.filesOnBranch()).toEqual([".gitignore", "README.md", "b", "nightmill.yaml"]);
});

test("a file that is ignored after a check is no part of the change, unless the branch tracks it", async () => {
  const builders = { a: "touch debug.log; nightmill check; echo '*.log' > .gitignore" };
  const site = night({ backlog: linesFor("a"), files: { "kept.log": "" }, builders });
  await site.run();
  expect(site.filesOnBranch()).toEqual([".gitignore", "README.md", "kept.log", "nightmill.yaml"]);
});

test("a builder's hooks, refs and links in .git are gone for the next, and no link is followed", async () => {
  const tamper =
    "git branch mine; mkdir .git/hooks; rm -r .git/info .git/HEAD; ln -s $MARKS .git/info; ln $MARKS/kept .git/HEAD";
  const site = night({
    backlog: linesFor("a", "b after:a"),
    builders: { a: `touch a; ${tamper}`, b: "{ ls .git; git for-each-ref --format='%(refname)'; } > b" },
    config: { lanes: 1 },
  });
  site.setMark("kept", "Mine");
  await site.run();
  expect(site.onBranch("b")).toMatch(/refs\/remotes\/origin\/main/);
  expect(site.onBranch("b")).not.toMatch(/hooks|mine/);
  expect([site.mark("kept"), site.hasMark("exclude")]).toEqual(["Mine", false]);
});
