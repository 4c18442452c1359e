// The owner, a colleague or the machine changes something while work is under way.
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { commitFiles, git } from "../support/scratch.ts";

describe("the rules change", () => {
  test("work that is queued is judged again after a reload", async () => {
    const gates = { test: awaitMark("go") };
    const site = night({ backlog: linesFor("a", "b"), config: { gates } });
    await site.daemon();
    await eventually(() => site.events("review.skipped").length === 2);
    site.setConfig({ gates, review: { zones: ["a.txt"] } });
    await site.cli("reload");
    site.setMark("go");
    await eventually(() => site.events("task.held").length > 0 && site.landed().length > 0);
    expect([site.landed(), site.calls().length]).toEqual([["b"], 2]);
  });

  test("a base run under the old gates does not vouch for the new ones", async () => {
    const builders = { a: awaitMark("never") };
    const site = night({
      backlog: linesFor("a"),
      builders,
      config: { lanes: 1, gates: { test: `touch $MARKS/gating; ${awaitMark("go")}` } },
    });
    await site.daemon();
    await eventually(() => site.hasMark("gating"));
    site.setConfig({ lanes: 1, gates: { lint: "false" } });
    await site.cli("reload");
    site.setMark("go");
    await eventually(() => site.events("base.red").length > 0);
    expect(site.events("base.green")).toEqual([]);
  });

  test("an edit does not follow its file into a protected folder unjudged", async () => {
    const body = "1\n2\n3\n4\n5\n6\n7\n8\n";
    const builders = { a: `${awaitMark("go")}; [ ! -f x.sql ] || echo drop >> x.sql` };
    const site = night({
      backlog: linesFor("a"),
      files: { "x.sql": body },
      builders,
      config: { protect: ["infra/**"] },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.calls().length > 0);
    site.pushElsewhere({ "x.sql": null, "infra/x.sql": body });
    site.setMark("go");
    await ended;
    expect([site.landed(), (await site.tasks()).a.reason]).toEqual([[], expect.stringContaining("infra/x.sql")]);
  });

  test("a task that is rewritten as a `run:` line runs once", async () => {
    const site = night({ backlog: linesFor("a"), builders: { a: "exit 1" }, config: { limits: { attempts: 1 } } });
    await site.run();
    site.setBacklog(linesFor("a\n  run: echo >> $MARKS/runs; touch made"));
    await site.cli("retry", "a");
    await site.run();
    expect([site.mark("runs"), site.landed()]).toEqual(["\n", ["a"]]);
  });
});

describe("what is ignored changes", () => {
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
});

describe("the branch changes", () => {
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

  test("`land` does not take work that was reverted for landed", async () => {
    const site = night();
    commitFiles(site.checkout, { mine: "x" });
    site.pushElsewhere({ other: "y" });
    await site.cli("land");
    site.pushElsewhere({ mine: null });
    expect(await site.cli("land")).toMatchObject({ code: 1, stderr: expect.stringContaining("taken back") });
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

  test("with no remote, a line added under a ticked one does not stop the merge of main", async () => {
    const site = night({ backlog: linesFor("a"), tracked: true, remote: false });
    await site.run();
    commitFiles(site.checkout, { "BACKLOG.md": linesFor("a", "b #proposed"), own: "x" });
    await site.run();
    expect(site.onBranch("BACKLOG.md", "nightmill")).toBe("- [x] Do a id:a\n- [ ] Do b id:b #proposed");
    expect(site.filesOnBranch("nightmill")).toContain("own");
  });

  test("the owner can land the fix for gates that cannot run", async () => {
    const site = night({ backlog: linesFor("a"), config: { gates: { test: "./test.sh" } } });
    commitFiles(site.checkout, { "test.sh": "#!/bin/sh\nsleep 1.5\n" }, "Add the gate");
    expect((await site.cli("land")).code).toBe(0);
    expect(site.filesOnBranch()).toContain("test.sh");
  });

  test("a repair is stopped when the base turns green without it, and filed again when it turns red", async () => {
    const builders = { "repair-*": `${awaitMark("go")}; touch fixed`, "*": `${awaitMark("go")}; touch a` };
    const site = night({ backlog: linesFor("a"), builders, config: { gates: { test: "test -e fixed" } } });
    await site.daemon();
    await eventually(() => site.calls().length === 2);
    site.setConfig({});
    await site.cli("reload");
    await eventually(() => site.events("build.finished").some(({ outcome }) => outcome.kind === "stopped"));
    site.setConfig({ gates: { lint: "test -f fixed" } });
    await site.cli("reload");
    site.setMark("go");
    await eventually(() => site.landed().length === 2);
    expect(site.landed()).toEqual([expect.stringMatching(/^repair-/), "a"]);
  });

  test("a refused push does not keep a red base from its repair", async () => {
    const site = night({
      backlog: linesFor("a"),
      builders: { "repair-*": "rm broken" },
      config: { gates: { test: "test ! -e broken" } },
    });
    site.setHook("pre-receive", `test -e ${site.marks}/allowed`);
    await site.daemon();
    await eventually(() => site.events("trouble.began").length > 0);
    site.setMark("allowed");
    site.pushElsewhere({ broken: "x" });
    await site.cli("check");
    await eventually(() => site.landed().length === 2);
    expect(site.events("task.failed")).toEqual([]);
  });
});

describe("the machine changes", () => {
  test("a service that a gate needs goes down: the factory pauses, holds no task, and goes on by itself", async () => {
    const site = night({
      backlog: linesFor("first"),
      config: { gates: { test: "test ! -e $MARKS/down -o -e $MARKS/up" } },
    });
    await site.run();
    site.setMark("down");
    site.setBacklog(linesFor("a", "b", "c", "d", "e"));
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.events("trouble.persists").length > 0);
    site.setMark("up");
    expect((await ended).stdout).toContain("with no task's change");
    expect([site.landed().length, site.events("task.held")]).toEqual([6, []]);
    expect(site.filesOnBranch().filter((path) => path.startsWith("."))).toEqual([]);
  });

  test("a builder that removes its worktree has failed", async () => {
    const site = night({ backlog: linesFor("a"), builders: { a: 'case "$PWD" in */lane-*) rm -rf "$PWD" ;; esac' } });
    await site.run();
    expect([(await site.tasks()).a.state, site.calls().length]).toEqual(["held", 3]);
  });
});

describe("the owner's mind changes", () => {
  test("a builder whose line has gone is stopped, and goes on from its work when the line is back", async () => {
    const builder = "if [ -e begun ]; then touch ended; else touch begun $MARKS/begun; sleep 600; fi";
    const site = night({ backlog: linesFor("a"), builders: { a: builder } });
    await site.daemon();
    await eventually(() => site.hasMark("begun"));
    site.setBacklog("");
    await eventually(() => site.events("work.kept").length === 1);
    expect((await site.tasks()).a).toMatchObject({ state: "cancelled", reason: expect.stringContaining("is kept") });
    await site.cli("stop");

    site.setBacklog(linesFor("a"));
    await site.run();
    expect(site.filesOnBranch()).toEqual(expect.arrayContaining(["begun", "ended"]));
    expect((await site.tasks()).a).toMatchObject({ state: "landed", attempts: 1 });
  });

  test("a line that is cut and pasted back does not stop its builder", async () => {
    const site = night({ backlog: linesFor("a"), builders: { a: `touch a; ${awaitMark("go")}` } });
    await site.daemon();
    await eventually(() => site.calls().length === 1);
    for (const backlog of ["", linesFor("a")]) {
      site.setBacklog(backlog);
      // The daemon reads the queue files before it answers.
      await site.cli("resume");
    }
    site.setMark("go");
    await eventually(() => site.landed().length === 1);
    expect([site.calls(), site.events("task.withdrawn")]).toEqual([["a"], []]);
  });

  const HALVES = { a: "if [ -e $MARKS/halfway ]; then touch rest; else touch half $MARKS/halfway; sleep 600; fi" };

  test.each([
    ["a kill", [], ["half", "rest"]],
    ["no kill", ["--fresh"], ["rest"]],
  ])("after %s, cancel and retry %s land %s", async (kill, flags, files) => {
    const site = night({ backlog: linesFor("a"), builders: HALVES });
    const daemon = await site.daemon();
    await eventually(() => site.hasMark("halfway"));
    if (kill === "a kill") daemon.child.kill("SIGKILL");
    await site.cli("cancel", "a");
    await site.cli("retry", "a", ...flags);
    if (kill === "a kill") await site.run();
    await eventually(() => site.landed().length > 0);
    expect(site.filesOnBranch().filter((path) => !path.includes("."))).toEqual(files);
  });
});
