import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../support/night.ts";
import { git, writeFiles } from "../support/scratch.ts";

describe("jobs", () => {
  test("a `run:` line lands with no model, and one lane keeps landing while it runs", async () => {
    const site = night({
      backlog: linesFor(`long p:0\n  run: echo working; ${awaitMark("go")}; echo 42 > answer`, "a", "b"),
      config: { lanes: 1 },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.landed().length === 2);
    expect((await site.tasks()).long).toMatchObject({
      state: "waiting",
      reason: expect.stringContaining("is running"),
    });
    expect((await site.cli("status")).stdout).toContain("last output");
    site.setMark("go");
    await ended;
    expect([site.landed(), site.calls(), site.onBranch("answer")]).toEqual([["a", "b", "long"], ["a", "b"], "42"]);
  });

  test("a builder hands off a script, frees its lane, and is resumed once with the result", async () => {
    const job = `${awaitMark("go")}; tr a-z A-Z < input > output; echo crunched; exit 3`;
    const builders = { a: `if [ -f output ]; then touch finished; else echo data > input; nightmill job "${job}"; fi` };
    const site = night({ backlog: linesFor("a", "b"), builders, config: { lanes: 1, limits: { attempts: 1 } } });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.landed().length === 1);
    site.setMark("go");
    await ended;
    expect([site.calls(), site.onBranch("output"), (await site.tasks()).a.attempts]).toEqual([
      ["a", "b", "a"],
      "DATA",
      1,
    ]);
    expect(site.prompts("a")[1]).toMatch(/exited with 3\n.*\ncrunched\n+Files made or changed \(1\): output/);
  });

  test("a script that fails, stalls or lands red is held, and not run again unasked", async () => {
    const backlog = linesFor(
      "fails\n  run: echo >> $MARKS/runs; exit 2",
      "stalls\n  run: sleep 600",
      "red\n  run: echo >> $MARKS/runs; touch bad",
    );
    const site = night({ backlog, config: { gates: { test: "test ! -f bad" }, limits: { job_silence: "1s" } } });
    await site.run();
    expect(Object.values(await site.tasks()).map(({ state }) => state)).toEqual(["held", "held", "held"]);
    expect([site.mark("runs"), site.calls()]).toEqual(["\n\n", []]);
  });

  test.each([
    ["", "held", 1],
    ["#repeatable", "landed", 2],
  ])("a job cut short by a crash is reported, and with the tag '%s' ends %s", async (tag, state, runs) => {
    const site = night({ backlog: linesFor(`a ${tag}\n  run: echo >> $MARKS/runs; ${awaitMark("go")}; touch made`) });
    const daemon = await site.daemon();
    await eventually(() => site.hasMark("runs"));
    daemon.child.kill("SIGKILL");
    await daemon.ended;
    site.setMark("go");
    expect(await site.run()).toContain("cut short");
    expect([(await site.tasks()).a.state, site.mark("runs").length]).toEqual([state, runs]);
  });
});

describe("the parking lot", () => {
  test("notes are capped, de-duplicated and inert, and built only once approved", async () => {
    const notes = `nightmill note "Tidy up p:0 run: touch $MARKS/smuggled"; for n in 1 1 2 3 4 5 6 7; do nightmill note "Finding $n"; done`;
    const site = night({ backlog: linesFor("a"), builders: { a: `touch a; ${notes}` } });
    await site.run();
    const { tasks } = await site.json("backlog");
    expect(tasks.map(({ proposed, priority, run }) => [proposed, priority, run])).toEqual(
      Array(5).fill([true, 5, undefined]),
    );
    expect([site.calls(), git(site.checkout, "status", "--porcelain")]).toEqual([["a"], ""]);

    await site.cli("approve", tasks[0].id);
    await site.cli("add", "Do b id:b p:9");
    await site.run();
    expect(site.events("build.started").map(({ task }) => task)).toEqual(["a", "b", tasks[0].id]);
    expect([site.read("PARKING.md").match(/\[x\]/g).length, site.hasMark("smuggled")]).toEqual([1, false]);
  });
});

describe("lessons", () => {
  test("a repair that lands leaves a line, which reaches related tasks only, beside the owner's own", async () => {
    const site = night({
      backlog:
        "- [ ] Add coupon codes id:a\n- [ ] Expire coupons id:b after:a\n- [ ] Resize logos id:c after:a\n- [ ] Never id:d\n  check: false\n",
      builders: {
        a: "[ -f bad ] && mv bad good && echo 'LESSON: Round after a percentage.' || touch bad",
        d: "touch d; echo 'LESSON: Unproved.'",
      },
      config: { gates: { test: "test ! -f bad" } },
    });
    writeFiles(site.checkout, {
      "LESSONS.md": `- Write British English.\n${"- Coupon filler that goes on for a while. (from: x)\n".repeat(200)}`,
    });
    await site.run();
    expect(site.read("LESSONS.md")).toMatch(/\n- Round after a percentage. \(from: Add coupon codes\)\n$/);
    const [related, unrelated] = [site.prompts("b")[0], site.prompts("c")[0]];
    expect(related).toContain("Round after a percentage");
    expect(related.length).toBeLessThan(3500);
    expect(unrelated).toMatch(/Lessons from earlier tasks\n- Write British English.\n\n/);
  });
});
