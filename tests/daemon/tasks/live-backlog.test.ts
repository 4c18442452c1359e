import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

describe("the backlog", () => {
  test("a line inserted at the top mid-run moves no tick, and CRLF and a byte-order mark survive", async () => {
    const site = night({
      backlog: "\ufeff* [ ] Do a id:a\r\n\r\n```\r\n- [ ] Not a task\r\n```\r\n",
      builders: { a: `${awaitMark("go")}; touch a` },
    });
    await site.daemon();
    await eventually(() => site.calls().length === 1);
    const edited = "\ufeff* [ ] Do new id:new #proposed\r\n* [ ] Do a id:a\r\n\r\n```\r\n- [ ] Not a task\r\n```\r\n";
    site.setBacklog(edited);
    site.setMark("go");
    await eventually(() => site.read("BACKLOG.md").includes("[x]"));
    expect(site.read("BACKLOG.md")).toBe(edited.replace("[ ] Do a", "[x] Do a"));
  });

  test("lines added while the daemon ticks are all kept, and built without a restart", async () => {
    const site = night({ backlog: linesFor("a", "b", "c") });
    await site.daemon();
    await Promise.all(["d", "e", "f", "g"].map((id) => site.cli("add", `Do ${id} id:${id}`)));
    await eventually(() => site.read("BACKLOG.md").match(/\[x\]/g)?.length === 7);
    expect(site.landed().toSorted()).toEqual([..."abcdefg"]);
  });

  test("a line that was just typed waits a few seconds before it is built", async () => {
    const site = night();
    await site.daemon();
    const typedAt = Date.now();
    site.setBacklog("- [ ] Do ha\n");
    await eventually(async () => (await site.json("backlog")).tasks.length === 1);
    site.setBacklog("- [ ] Do half id:whole\n");
    await eventually(() => site.landed().length > 0);
    expect(site.calls()).toEqual(["whole"]);
    expect(site.events("build.started")[0].at).toBeGreaterThanOrEqual(typedAt + 10_000);
  });

  test("a list with no boxes says why nothing is built, and one bad line stops no other", async () => {
    const site = night({ backlog: "- Fix the login\n- Add tests\n" });
    expect(await site.run()).toMatch(/BACKLOG.md:1: .*box/);
    site.setBacklog(linesFor("a after:nothing", "b"));
    await site.run();
    expect(site.landed()).toEqual(["b"]);
    expect((await site.tasks()).a).toMatchObject({ state: "held", next: "Edit BACKLOG.md:1" });
  });

  test("a tracked backlog is ticked in the landing commit, follows the remote, and still pulls", async () => {
    const site = night({ backlog: linesFor("a", "gone", "b"), tracked: true });
    site.pushElsewhere({ "BACKLOG.md": linesFor("a", "b", "remote") });
    await site.run();
    expect(site.landed().toSorted()).toEqual(["a", "b", "remote"]);
    expect(git(site.remote, "show", "--format=", "--numstat", "main")).toMatch(/^1\t1\tBACKLOG.md\n1\t0\t\w+.txt$/);
    expect(git(site.checkout, "status", "--porcelain")).toBe("");
    git(site.checkout, "pull", "--ff-only");
    expect(site.read("BACKLOG.md")).toBe(linesFor("a", "b", "remote").replaceAll("[ ]", "[x]"));
  });

  test("`add` says what is left to do, and refuses what is open already", async () => {
    const site = night({ backlog: linesFor("coupons"), tracked: true });
    const { warnings } = await site.json("add", "Print receipts after:coupon");
    expect(warnings).toEqual([expect.stringContaining('Did you mean "coupons"')]);
    expect(await site.cli("add", "Print receipts [T1]")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Line 2"),
    });
    expect((await site.cli("add", "Print receipts id:again")).code).toBe(0);
  });

  test("a tracked backlog with edits is ticked in place, so that git still pulls", async () => {
    const site = night({ backlog: linesFor("a"), tracked: true });
    site.setBacklog(linesFor("a", "saved"));
    await site.run();
    await site.run();
    expect(site.calls().toSorted()).toEqual(["a", "saved"]);
    git(site.checkout, "pull", "--ff-only");
    expect(site.onBranch("BACKLOG.md")).toBe(linesFor("a").trimEnd());
    expect(site.read("BACKLOG.md")).toBe(linesFor("a", "saved").replaceAll("[ ]", "[x]"));
  });
});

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
    // The daemon reads the task files before it answers.
    await site.cli("resume");
  }
  site.setMark("go");
  await eventually(() => site.landed().length === 1);
  expect([site.calls(), site.events("task.withdrawn")]).toEqual([["a"], []]);
});
