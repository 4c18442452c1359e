import { readFileSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { scriptClock } from "../../support/clock.ts";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { commitFiles, git } from "../../support/scratch.ts";

const problemsOf = async (site) => (await site.json("backlog")).problems.map(({ message }) => message);

describe("a line's identity", () => {
  test("with the ledger lost, a reused id is a new task, and what waits for that id waits for it", async () => {
    const long = `Add a search box ${"with many words ".repeat(6)}to the page`;
    const site = night({
      backlog: `- [ ] ${long} id:one\n- [ ] Export orders id:two\n`,
      builders: { "*": 'touch "$NIGHTMILL_TASK"; echo "SUBJECT: Other words"' },
    });
    await site.run();
    rmSync(site.env.NIGHTMILL_HOME, { recursive: true });
    site.setBacklog(`- [ ] ${long} id:one\n- [ ] Mail them id:three after:two\n- [ ] Print receipts id:two\n`);
    await site.run();
    expect(site.landed().slice(2)).toEqual(["two@2", "three"]);
    expect(await problemsOf(site)).toEqual([expect.stringContaining("one has landed already")]);
  });

  test("a commit of release 0.1.0 counts, and is not taken for another task with its id", async () => {
    const site = night({ backlog: "- [ ] Add coupons id:a\n- [ ] Print receipts id:b\n" });
    site.pushElsewhere({ a: "" }, "Add coupons\n\nNightmill-Task: a");
    site.pushElsewhere({ b: "" }, "Export orders\n\nNightmill-Task: b");
    await site.run();
    expect(site.calls()).toEqual([]);
    expect(await problemsOf(site)).toEqual([
      expect.stringContaining("a has landed already"),
      expect.stringMatching(/"Export orders".*tick it.*new id/),
    ]);
  });

  test.each([
    ["the same details", "when argv is empty", "has landed already"],
    ["other details", "when a key is odd", "This may be the task"],
  ])("a title that is typed again with %s is asked about, and not ticked", async (_, details, problem) => {
    const site = night({ backlog: "- [ ] Fix the crash\n  when argv is empty\n", tracked: true });
    await site.run();
    git(site.checkout, "pull", "--ff-only");
    commitFiles(site.checkout, { "BACKLOG.md": "# Tasks\n" });
    git(site.checkout, "push");
    const typed = `# Tasks\n- [ ] Fix the crash\n  ${details}\n`;
    site.setBacklog(typed);
    await site.run();
    expect([site.read("BACKLOG.md"), await problemsOf(site)]).toEqual([typed, [expect.stringContaining(problem)]]);
  });

  test("a colleague's rewording of a line that is ticked only in the owner's copy is not built again", async () => {
    const site = night({ backlog: "- [ ] Document the option\n", tracked: true });
    site.setBacklog("- [ ] Document the option\n- [x] Mine\n");
    await site.run();
    site.pushElsewhere({ "BACKLOG.md": "- [ ] Document the option properly\n" }, "Reword");
    await site.run();
    expect([site.calls().length, await problemsOf(site)]).toEqual([1, [expect.stringContaining("This may be")]]);
  });

  test("a line that is corrected while it is built keeps its builder's work, and is ticked", async () => {
    const site = night({ backlog: "- [ ] Raise all prcies\n", builders: { "*": `${awaitMark("go")}; touch done` } });
    await site.daemon();
    await eventually(() => site.calls().length === 1);
    site.setBacklog("- [ ] Raise all prices\n");
    await site.cli("resume");
    site.setMark("go");
    await eventually(() => site.read("BACKLOG.md") === "- [x] Raise all prices\n");
    expect(site.calls()).toHaveLength(1);
    expect(git(site.remote, "log", "-1", "--format=%s", "main")).toBe("Raise all prices");
  });
});

describe("what counts as work", () => {
  test("a line that was pulled, and then forced off the branch, is not built", async () => {
    const site = night({ backlog: linesFor("good"), tracked: true });
    site.pushElsewhere({ "BACKLOG.md": linesFor("good", "bad") }, "Add a bad idea");
    git(site.checkout, "pull", "--ff-only");
    git(site.remote, "update-ref", "refs/heads/main", "main^");
    await site.run();
    expect(site.landed()).toEqual(["good"]);
  });

  test("a file that the branch has renamed is named, and left as it is", async () => {
    const site = night({ backlog: linesFor("a"), tracked: true });
    git(site.checkout, "mv", "BACKLOG.md", "TODO.md");
    git(site.checkout, "commit", "-m", "Rename");
    git(site.checkout, "push");
    git(site.checkout, "reset", "--hard", "HEAD^");
    await site.run();
    expect([site.landed(), await problemsOf(site)]).toEqual([[], [expect.stringContaining("removed or renamed")]]);
  });

  test("on another branch, only the lines that were just typed count", async () => {
    const site = night({ backlog: linesFor("a"), tracked: true });
    git(site.checkout, "switch", "-c", "old");
    commitFiles(site.checkout, { "BACKLOG.md": linesFor("abandoned") });
    site.setBacklog(linesFor("abandoned", "typed"));
    await site.run();
    expect(site.landed().toSorted()).toEqual(["a", "typed"]);
    expect(site.onBranch("BACKLOG.md")).toBe("- [x] Do a id:a");
    expect(site.read("BACKLOG.md")).toBe("- [ ] Do abandoned id:abandoned\n- [x] Do typed id:typed\n");
    expect(await problemsOf(site)).toEqual([expect.stringContaining("1 open line that old has")]);
  });

  test.each([
    ["conflicted", `<<<<<<< ours\n${linesFor("a")}=======\n${linesFor("a")}>>>>>>> theirs\n${linesFor("phantom")}`],
    ["half saved", Buffer.from("- [ ] é").subarray(0, -1)],
  ])("while the file is %s, the last good reading stands and nothing is written to it", async (_, broken) => {
    const site = night({ backlog: linesFor("a") });
    await site.cli("pause");
    await site.run();
    commitFiles(site.checkout, { "BACKLOG.md": broken });
    await site.cli("resume");
    await site.run();
    expect(site.landed()).toEqual(["a"]);
    expect(readFileSync(`${site.checkout}/BACKLOG.md`)).toEqual(Buffer.from(broken));
    expect(await problemsOf(site)).toEqual([expect.stringContaining("as they were last read")]);
    site.setBacklog(linesFor("a"));
    await site.run();
    expect(site.read("BACKLOG.md")).toBe("- [x] Do a id:a\n");
  });

  test("a tick that had to wait is written, also if the owner has pushed the line since", async () => {
    const site = night({ backlog: "", tracked: true });
    site.setBacklog(linesFor("a"));
    await site.cli("pause");
    await site.run();
    site.setBacklog(`<<<<<<< ours\n${linesFor("a")}=======\n>>>>>>> theirs\n`);
    await site.cli("resume");
    await site.run();
    git(site.checkout, "pull", "--ff-only");
    commitFiles(site.checkout, { "BACKLOG.md": linesFor("a") });
    git(site.checkout, "push");
    await site.run();
    expect([site.calls(), site.read("BACKLOG.md")]).toEqual([["a"], "- [x] Do a id:a\n"]);
  });

  test("a builder can read the section that its box stands for", async () => {
    const site = night({
      backlog: "## 12.13 Coupons\nA code takes 10% off.\n\n- [ ] COMPLETE id:a\n## Next\nOther text\n",
    });
    await site.run();
    expect(site.prompts("a")[0]).toContain("A code takes 10% off.");
    expect(site.prompts("a")[0]).not.toContain("Other text");
  });

  test("a list past the limit is refused", async () => {
    const site = night({ backlog: "- [ ] a\n".repeat(20_001) });
    const stderr = expect.stringMatching(/BACKLOG.md: .*20,000 tasks/);
    expect(await site.cli("run", "--until-idle")).toMatchObject({ code: 2, stderr });
  });

  test("a new line waits no longer when the clock is set back", async () => {
    const site = night();
    const moveClock = scriptClock(site);
    await site.daemon();
    site.setBacklog(linesFor("a"));
    for (const milliseconds of [0, -3_600_000, 10_000]) {
      moveClock(milliseconds);
      await site.cli("resume");
    }
    await eventually(() => site.landed().length === 1);
    expect(site.calls()).toEqual(["a"]);
  });
});
