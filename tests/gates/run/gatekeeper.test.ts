import { describe, expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";
import { ids, NO_BAD, runsFor } from "../../support/scenarios.ts";

describe("the gate cache", () => {
  test.each([false, true])("a builder's green check is reused at landing (tracked backlog: %s)", async (tracked) => {
    const builder =
      "touch bad; nightmill check > $MARKS/red 2>&1; echo $? >> $MARKS/red; mv bad good; nightmill check > $MARKS/green";
    const site = night({
      backlog: linesFor("a"),
      tracked,
      builders: { a: builder },
      config: { gates: { test: NO_BAD } },
    });
    await site.run();
    expect(site.mark("red")).toMatch(/bad\nGate test exited with 1\nThe full log: .*\n1\n$/);
    expect(site.mark("green")).toMatch(/^Passed: test\n/);
    expect(runsFor(site, "landing")).toEqual([]);
    expect(site.events("task.landed")).toMatchObject([{ cached: true }]);
  });

  test("a change after the check is gated again, and check refuses what the contract does", async () => {
    const builder = "touch .npmrc; nightmill check 2> $MARKS/refused; mv .npmrc good; nightmill check; touch bad";
    const site = night({
      backlog: linesFor("a"),
      builders: { a: builder },
      config: { gates: { test: NO_BAD }, limits: { attempts: 1 } },
    });
    await site.run();
    expect(site.mark("refused")).toContain(".npmrc");
    expect(site.landed()).toEqual([]);
  });

  test("identical runs in flight are shared, and waiting for one is not silence", async () => {
    const builders = { a: "touch a; nightmill check & nightmill check; wait" };
    const config = { gates: { test: "[ ! -f a ] || sleep 4" }, limits: { silence: "3s" } };
    const site = night({ backlog: linesFor("a"), builders, config });
    await site.run();
    expect([site.landed(), site.calls(), runsFor(site, "dry-run").length]).toEqual([["a"], ["a"], 1]);
  });

  test("a gate is not run for what it ignores, and is run again when it is edited", async () => {
    const gates = { lint: { run: "true", ignores: ["docs/**"] } };
    const site = night({
      backlog: linesFor("code", "docs after:code"),
      builders: { docs: "mkdir docs; touch docs/a.md" },
      config: { gates },
    });
    await site.run();
    const runs = site.events("gate.started").map(({ purpose, tasks }) => `${purpose} ${tasks}`.trim());
    expect(site.landed()).toEqual(["code", "docs"]);
    expect(runs).toEqual(["base", "landing code", "audit"]);
    site.setConfig({ gates: { lint: "false" } });
    expect((await site.cli("check")).code).toBe(1);
  });

  test("an exclusive gate never runs twice at once, and one that meets its own port blames nobody", async () => {
    const holds = (name, complaint) =>
      `mkdir $MARKS/${name} || { echo ${complaint}; exit 1; }; sleep 0.3; rmdir $MARKS/${name}`;
    const gates = {
      marked: { run: holds("one", "twice"), exclusive: true },
      unmarked: holds("two", "listen EADDRINUSE"),
    };
    const builders = { "*": 'touch "$NIGHTMILL_TASK"; nightmill check || touch $MARKS/red' };
    const site = night({ backlog: linesFor(...ids(3)), builders, config: { lanes: 3, gates } });
    await site.run();
    expect([site.landed().length, site.hasMark("red"), site.events("task.failed"), site.events("gate.flaky")]).toEqual([
      3,
      false,
      [],
      [],
    ]);
  });

  test("setup runs again only for a changed manifest, and a manifest that breaks it fails the task", async () => {
    const site = night({
      files: { "requirements.txt": "one\n" },
      backlog: linesFor("a", "b after:a", "c after:b"),
      builders: {
        c: "grep -q '^cannot install' $PROMPT && echo two > requirements.txt || echo broken > requirements.txt",
      },
      config: {
        lanes: 1,
        setup: "! grep broken requirements.txt || { echo cannot install; exit 1; }; cp requirements.txt installed",
      },
    });
    await site.run();
    expect(site.landed()).toEqual(["a", "b", "c"]);
    expect(site.filesOnBranch()).not.toContain("installed");
    expect(site.events("task.failed")).toMatchObject([{ task: "c", reason: "setup exited with 1" }]);
    const beforeC = site.events("build.started").find(({ task }) => task === "c").seq;
    const trees = site
      .events("setup.finished")
      .filter(({ seq }) => seq < beforeC)
      .map(({ tree }) => tree);
    expect(trees).toEqual([...new Set(trees)]);
  });
});
