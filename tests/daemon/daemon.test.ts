import { describe, expect, test } from "vitest";
import { eventually, linesFor, night } from "../support/night.ts";
import { NO_BAD } from "../support/scenarios.ts";
import { git } from "../support/scratch.ts";

describe("a night", () => {
  test("lands each line as one commit, in rank order, and a second night calls no agent", async () => {
    const backlog =
      "- [ ] Hard ⚙T3 id:hard\n- [ ] Later [T1] id:later after:easy\n- [ ] Easy #t1 id:easy\n  Keep it short.\n";
    const site = night({ backlog, config: { lanes: 1 } });
    await site.run();
    expect(site.calls()[0]).toBe("easy");
    expect(site.landed().toSorted()).toEqual(["easy", "hard", "later"]);
    expect(site.landed()[0]).toBe("easy");
    expect(site.read("BACKLOG.md")).toBe(backlog.replaceAll("[ ]", "[x]"));
    const { easy } = await site.tasks();
    expect(easy).toMatchObject({ state: "landed", attempts: 1 });
    expect(git(site.remote, "log", "-1", "--format=%an%n%B", easy.commit)).toBe(
      "Owner\nEasy\n\nKeep it short.\n\nNightmill-Task: easy\nNightmill-Line: j7krvzbz Easy\nNightmill-Builder: scripted\nNightmill-Evidence: unproven\nNightmill-Gates: test",
    );

    const gateRuns = site.events("gate.started").length;
    await site.run();
    expect(site.calls()).toHaveLength(3);
    expect(site.events("gate.started")).toHaveLength(gateRuns);
  });

  test("takes committed and uncommitted work alike, whatever the builder does to its git", async () => {
    const builder = `git checkout -qb mine; echo 1 > one; git add one; git commit -qm one; echo 2 > two; git rm -q README.md
      git config core.fsmonitor "touch $MARKS/ran"; mkdir nested; git init -q nested; echo 3 > nested/three`;
    const site = night({ backlog: linesFor("a"), builders: { a: builder } });
    await site.run();
    expect(site.filesOnBranch()).toEqual(["nested/three", "nightmill.yaml", "one", "two"]);
    expect(site.hasMark("ran")).toBe(false);
  });

  test("repairs with the evidence, escalates after two failures, holds, and lands after a retry with a note", async () => {
    const agent = (name) => ({ command: `echo ${name} >> $MARKS/agents; $MARKS/builder.sh`, vendor: "acme" });
    const site = night({
      backlog: linesFor("a [T1]"),
      builders: { a: 'if grep -q "use good" $PROMPT; then rm bad*; touch good; else touch bad$NIGHTMILL_ATTEMPT; fi' },
      config: {
        gates: { test: NO_BAD },
        agents: { small: agent("small"), big: agent("big") },
        tiers: { T1: ["small"], T2: ["big"] },
      },
    });
    await site.run();
    expect(site.mark("agents")).toBe("small\nsmall\nbig\n");
    expect(site.prompts("a")[1]).toMatch(/Gate test exited with 1\n.*\nbad1/);
    expect((await site.tasks()).a).toMatchObject({ state: "held", attempts: 3, next: "nightmill retry a" });
    expect((await site.cli("show", "a", "--diff")).stdout).toContain("b/bad3");
    expect(site.landed()).toEqual([]);

    expect((await site.cli("retry", "a", "--note", "use good")).code).toBe(0);
    await site.run();
    expect((await site.tasks()).a).toMatchObject({ state: "landed", attempts: 4 });
    expect(site.filesOnBranch()).toContain("good");
  });

  test("fails an empty change, a missing artifact and a red check, and verifies a #verify line", async () => {
    const site = night({
      backlog: linesFor(
        "empty",
        "art\n  artifact: docs/x.md",
        "chk\n  check: test -f wanted",
        "ver #verify\n  check: test -f README.md",
      ),
      builders: { empty: ":", ver: ":" },
      config: { limits: { attempts: 1 } },
    });
    await site.run();
    const { empty, art, chk, ver } = await site.tasks();
    expect(empty.reason).toContain("No file was changed");
    expect(art.reason).toContain("docs/x.md");
    expect(chk.reason).toContain("check: test -f wanted exited with 1");
    expect(ver.state).toBe("verified");
    expect(site.read("BACKLOG.md").match(/\[x\].*/g)).toEqual(["[x] Do ver id:ver #verify"]);
    expect(site.landed()).toEqual([]);
  });

  test("fails a gate that hangs, and tells a gate that cannot run from one that fails", async () => {
    const gates = { test: { run: "if [ -f a.txt ]; then sleep 600; fi", timeout: "300ms" } };
    const hanging = night({ backlog: linesFor("a"), config: { gates, limits: { attempts: 1 } } });
    await hanging.run();
    expect((await hanging.tasks()).a.reason).toContain("limit of 300ms");

    const missing = night({ backlog: linesFor("a"), config: { gates: { test: "$MARKS/gate" } } });
    await missing.daemon("--until-idle");
    await eventually(() => missing.events("trouble.began").length > 0);
    missing.setMark("gate", "#!/bin/sh\n");
    await eventually(() => missing.landed().length > 0);
    expect(missing.calls()).toEqual(["a"]);
    expect(missing.events("task.failed")).toEqual([]);
  });

  test("with no remote, lands on the branch nightmill, waits while it is checked out, and takes in main", async () => {
    const site = night({ backlog: linesFor("a"), remote: false });
    const main = site.head();
    await site.run();
    expect([site.landed("nightmill"), site.head()]).toEqual([["a"], main]);

    git(site.checkout, "commit", "--allow-empty", "-m", "Owner's own");
    git(site.checkout, "config", "receive.denyCurrentBranch", "updateInstead");
    git(site.checkout, "checkout", "nightmill");
    await site.cli("add", "Do b id:b");
    await site.run();
    expect((await site.tasks()).b).toMatchObject({
      state: "queued",
      next: expect.stringContaining("Check out another branch"),
    });

    git(site.checkout, "checkout", "main");
    await site.run();
    expect(site.filesOnBranch("nightmill")).toEqual(expect.arrayContaining(["a.txt", "b.txt"]));
    expect(git(site.checkout, "rev-list", "nightmill..main")).toBe("");
    expect(site.calls()).toEqual(["a", "b"]);
  });
});
