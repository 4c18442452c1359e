import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { ids, NO_BAD, runsFor } from "../../support/scenarios.ts";
import { git } from "../../support/scratch.ts";

/** Builds every line while the gate cannot finish, so that all of them wait together. */
async function queueAll(site, count) {
  const daemon = await site.daemon();
  await eventually(() => site.events("review.skipped").length === count);
  daemon.child.kill("SIGINT");
  await daemon.ended;
  site.setMark("go");
  return site.events("gate.started").length;
}

describe("the merge queue", () => {
  test("lanes go on while a gate runs, and all that waits lands on one run", async () => {
    const site = night({ backlog: linesFor(...ids(10)), config: { gates: { test: awaitMark("go") } } });
    const before = await queueAll(site, 10);
    await site.run();
    expect(site.landed()).toHaveLength(10);
    expect(
      site
        .events("gate.started")
        .slice(before)
        .filter(({ purpose }) => purpose === "landing"),
    ).toHaveLength(1);
  });

  test("finds the one culprit among 24 in a few runs, and neither rebuilds nor charges the others", async () => {
    const config = { gates: { test: `${awaitMark("go")}; ${NO_BAD}` }, limits: { attempts: 1 } };
    const site = night({ backlog: linesFor(...ids(24)), builders: { t13: "touch bad" }, config });
    const before = await queueAll(site, 24);
    await site.run();
    expect(site.landed().toSorted()).toEqual(
      ids(24)
        .filter((id) => id !== "t13")
        .toSorted(),
    );
    expect(site.calls()).toHaveLength(24);
    expect(site.events("task.failed").map(({ task }) => task)).toEqual(["t13"]);
    expect(site.events("gate.started").length - before).toBeLessThanOrEqual(14);
  });

  test("runs every member's check on the tip", async () => {
    const backlog = linesFor("a\n  check: test -f a.txt", "b\n  check: test -f missing", "c");
    // The checks are first run on the base, which waits for the base's own gate.
    const test = `! ls *.txt || { ${awaitMark("go")}; }`;
    const site = night({ backlog, config: { lanes: 1, gates: { test }, limits: { attempts: 1 } } });
    await queueAll(site, 3);
    await site.run();
    expect(site.landed().toSorted()).toEqual(["a", "c"]);
  });

  test("a conflict goes back with the markers and what landed meanwhile, and costs no attempt", async () => {
    const second = `if grep -q '^<<<<<<<' README.md; then echo both > README.md; else ${awaitMark("go")}; echo b > README.md; fi`;
    const site = night({ backlog: linesFor("a", "b"), builders: { a: "echo a > README.md", b: second } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.landed().length === 1);
    site.setMark("go");
    await ended;
    expect(site.onBranch("README.md")).toBe("both");
    expect(site.prompts("b")[1]).toMatch(
      /Landed meanwhile.*\n- \w+ Do a\n\n## Resolve the conflict markers in\n- README.md/,
    );
    expect((await site.tasks()).b.attempts).toBe(1);
  });

  test("a push from elsewhere restacks and regates", async () => {
    const gate = `git rev-parse HEAD >> $MARKS/gated; [ ! -f a.txt ] || { touch $MARKS/gating; ${awaitMark("go")}; }`;
    const site = night({ backlog: linesFor("a"), config: { gates: { test: gate } } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.hasMark("gating"));
    const foreign = site.pushElsewhere({ theirs: "1" });
    site.setMark("go");
    await ended;
    expect(site.head("main^")).toBe(foreign);
    expect(site.mark("gated")).toContain(site.head());
    expect(site.calls()).toEqual(["a"]);
  });

  test("commits that the owner took off the branch do not come back with a landing", async () => {
    const site = night({ backlog: linesFor("a"), builders: { a: `${awaitMark("go")}; touch a` } });
    const start = site.head();
    site.pushElsewhere({ mistake: "1" });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.calls().length === 1);
    git(site.remote, "update-ref", "refs/heads/main", start);
    site.setMark("go");
    await ended;
    expect(site.filesOnBranch()).toEqual(["README.md", "a", "nightmill.yaml"]);
  });

  test("an unreachable remote backs off with the queue intact", async () => {
    const site = night({ backlog: linesFor("a"), builders: { a: `${awaitMark("go")}; touch a` } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.calls().length === 1);
    renameSync(site.remote, `${site.remote}.away`);
    site.setMark("go");
    await eventually(() => site.events("trouble.persists").length > 0);
    renameSync(`${site.remote}.away`, site.remote);
    await ended;
    expect([site.landed(), site.calls()]).toEqual([["a"], ["a"]]);
    expect(site.events("trouble.began")).toMatchObject([{ cause: "remote" }]);
    expect(runsFor(site, "landing")).toHaveLength(1);
  });

  test("a refused push pauses with git's own message, and `resume` goes on", async () => {
    const site = night({ backlog: linesFor(...ids(3)) });
    site.setHook("pre-receive", `[ -e ${site.marks}/allowed ] || { echo main is protected; exit 1; }`);
    await site.daemon();
    await eventually(() => site.events("push.failed").filter(({ refused }) => refused.length === 1).length === 3);
    await site.cli("add", "Do b id:b");
    expect((await site.cli("status")).stdout).toMatch(/main is protected[\s\S]*nightmill resume/);
    expect(site.calls()).not.toContain("b");
    site.setMark("allowed");
    await site.cli("resume");
    await eventually(() => site.landed().length === 4);
    expect([site.events("task.failed"), site.events("task.held")]).toEqual([[], []]);
  });

  test.each(["t0", "t1", "t3"])("a server that refuses the commit of %s holds that task alone", async (id) => {
    const site = night({ backlog: linesFor(...ids(4)), config: { gates: { test: awaitMark("go") } } });
    const hasFile = `git diff --name-only $old $new | grep ${id}.txt`;
    site.setHook("pre-receive", `read old new ref; ! ${hasFile} || { echo Push protection; exit 1; }`);
    await queueAll(site, 4);
    await site.run();
    expect(site.landed().sort()).toEqual(ids(4).filter((other) => other !== id));
    expect((await site.tasks())[id]).toMatchObject({
      state: "held",
      reason: expect.stringContaining("Push protection"),
    });
  });

  test("while a colleague pushes faster than the gates run, the queue waits for a pause, and says why", async () => {
    const gate = `[ ! -e a.txt -o -e $MARKS/quiet ] || { touch $MARKS/running; while [ -e $MARKS/running ]; do sleep 0.02; done; }`;
    const site = night({ backlog: linesFor("a"), config: { gates: { test: gate } } });
    await site.daemon();
    for (const number of [1, 2, 3]) {
      await eventually(() => site.hasMark("running"));
      site.pushElsewhere({ colleague: `${number}` });
      rmSync(join(site.marks, "running"));
    }
    await eventually(() => site.events("trouble.began").length > 0);
    expect(site.events("trouble.began")).toMatchObject([{ cause: "busy-branch" }]);
    site.setMark("quiet");
    rmSync(join(site.marks, "running"), { force: true });
    await eventually(() => site.landed().length === 1);
    expect([runsFor(site, "landing").length, site.calls()]).toEqual([4, ["a"]]);
  });

  test("a red base charges no task, stops new builds, and gets one repair", async () => {
    const site = night({
      files: { bad: "" },
      backlog: linesFor("a", "b", "c"),
      builders: { a: `${awaitMark("red")}; touch a`, "repair-*": `${awaitMark("go")}; rm bad` },
      config: { lanes: 1, gates: { test: NO_BAD } },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("base.red").length > 0);
    site.setMark("red");
    await eventually(() => site.events("task.parked").length > 0);
    expect((await site.tasks()).b).toMatchObject({ state: "waiting", reason: expect.stringContaining("main is red") });
    site.setMark("go");
    await ended;
    const repair = expect.stringMatching(/^repair-/);
    expect([site.calls(), site.landed()]).toEqual([
      ["a", repair, "b", "c"],
      [repair, "a", "b", "c"],
    ]);
    expect(site.events("task.failed")).toEqual([]);
  });

  test("a gate seen red and green on one tree is flaky, and is then rerun before a task is blamed", async () => {
    const gate = 'tree=$(git rev-parse "HEAD^{tree}"); [ -e $MARKS/$tree ] || { touch $MARKS/$tree; exit 1; }';
    const site = night({
      backlog: linesFor("a"),
      builders: { a: `${awaitMark("go")}; touch a` },
      config: { gates: { test: gate } },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("gate.flaky").length > 0);
    site.setMark("go");
    await ended;
    expect([site.landed(), site.events("task.failed")]).toEqual([["a"], []]);
  });
});
