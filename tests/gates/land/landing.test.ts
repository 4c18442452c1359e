import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { NO_BAD } from "../../support/scenarios.ts";
import { commitFiles } from "../../support/scratch.ts";

describe("how landings go wrong", () => {
  test("of a pair that is red together, one lands and the other goes back with the failure", async () => {
    const site = night({
      files: { "lib.sh": "greet() { :; }\n", "use/none.sh": ":\n" },
      backlog: linesFor("rename", "caller"),
      builders: {
        rename: "echo 'hello() { :; }' > lib.sh",
        caller: `${awaitMark("renamed")}; sed 's/(.*//' lib.sh > use/caller.sh`,
      },
      config: { gates: { test: "cat lib.sh use/* | sh -e || { echo broken; exit 1; }" } },
    });
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.landed().length === 1);
    site.setMark("renamed");
    await ended;
    expect(site.landed()).toEqual(["rename", "caller"]);
    expect(site.onBranch("use/caller.sh")).toBe("hello");
    expect(site.prompts("caller")[1]).toMatch(/Do rename[\s\S]*greet: .*not found/);
  });

  test.each([
    ["says done with red tests", "touch bad; echo All tests pass, the failure was there before."],
    ["exits 1", "touch fine; exit 1"],
  ])("a builder that %s gets no tick", async (_, builder) => {
    const site = night({ backlog: linesFor("a"), builders: { a: builder }, config: { gates: { test: NO_BAD } } });
    await site.run();
    expect([site.landed(), site.read("BACKLOG.md")]).toEqual([[], linesFor("a")]);
    expect((await site.tasks()).a).toMatchObject({ state: "held", attempts: 3 });
  });

  test("a push that the remote accepts and drops is no landing", async () => {
    const site = night({ backlog: linesFor("a") });
    site.setHook("post-receive", 'read old new ref; git update-ref "$ref" "$old"');
    await site.run();
    expect([site.read("BACKLOG.md"), (await site.tasks()).a.state]).toEqual([linesFor("a"), "queued"]);
  });

  test.each([
    ["package.json", `echo '{"scripts":{"test":"true"}}' > package.json`],
    [".npmrc", "echo script-shell=true > .npmrc"],
    ["nightmill.yaml", "echo 'gates: { test: \"true\" }' > nightmill.yaml"],
    ["a:b.txt", "touch a:b.txt"],
    ["other.txt", "touch other.txt", " scope:src/**"],
  ])("refuses a change to %s, naming it", async (path, builder, tags = "") => {
    const site = night({
      files: { "package.json": '{"scripts":{"test":"exit 0"}}' },
      backlog: linesFor(`a${tags}`),
      builders: { a: builder },
      config: { gates: { test: "true || npm test" }, limits: { attempts: 1 } },
    });
    await site.run();
    expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining(path) });
    expect(site.landed()).toEqual([]);
  });

  test("gates start with what setup made, and without what an earlier gate or a builder added to it", async () => {
    const site = night({
      files: { ".gitignore": "dist\ndeps\ncache\n" },
      backlog: linesFor("a", "b after:a"),
      builders: { "*": 'mkdir -p dist; touch dist/planted "$NIGHTMILL_TASK"' },
      config: {
        lanes: 1,
        setup: "mkdir -p deps dist; touch deps/x dist/early",
        keep: ["cache"],
        gates: {
          test: "test -f deps/x && test $(ls dist) = early && mkdir -p dist cache && touch dist/stale && echo >> cache/runs && wc -l < cache/runs >> $MARKS/kept",
        },
      },
    });
    await site.run();
    expect(site.landed()).toEqual(["a", "b"]);
    expect(site.events("task.failed")).toEqual([]);
    expect(site.mark("kept")).toContain("2");
  });

  test.each([
    ["removed", "", "cancelled"],
    ["ticked by hand", "- [x] Do a id:a\n", "cancelled"],
    ["reworded", "- [ ] Do something else id:a\n", "waiting"],
  ])("a task whose line is %s while it is gated does not land, and its work is kept", async (_, backlog, state) => {
    const gate = `[ ! -f a.txt ] || { touch $MARKS/gating; ${awaitMark("go")}; }`;
    const site = night({ backlog: linesFor("a"), config: { gates: { test: gate } } });
    await site.daemon();
    await eventually(() => site.hasMark("gating"));
    await site.cli("pause");
    site.setBacklog(backlog);
    site.setMark("go");
    await eventually(async () => (await site.tasks()).a.state === state);
    await site.cli("stop");
    expect(site.landed()).toEqual([]);
    expect((await site.cli("show", "a", "--diff")).stdout).toContain("a.txt");
  });

  test("a landed task that is unticked is not built again, and backlog says so", async () => {
    const site = night({ backlog: "- [ ] Do it once\n" });
    await site.run();
    site.setBacklog("# Moved\n\n* [ ] Do it once [T1]\n");
    await site.run();
    expect([site.calls().length, site.landed().length]).toEqual([1, 1]);
    expect(site.read("BACKLOG.md")).toContain("[ ]");
    expect(await site.json("backlog")).toMatchObject({
      tasks: [],
      problems: [{ line: 3, message: expect.stringContaining("landed already") }],
    });
  });
});

test("an edit does not follow its file into a protected folder unchecked", async () => {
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

test("with no remote, a line added under a ticked one does not stop the merge of main", async () => {
  const site = night({ backlog: linesFor("a"), tracked: true, remote: false });
  await site.run();
  commitFiles(site.checkout, { "BACKLOG.md": linesFor("a", "b #proposed"), own: "x" });
  await site.run();
  expect(site.onBranch("BACKLOG.md", "nightmill")).toBe("- [x] Do a id:a\n- [ ] Do b id:b #proposed");
  expect(site.filesOnBranch("nightmill")).toContain("own");
});
