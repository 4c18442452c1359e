import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";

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

/** A night whose head has a cached pass, and then fails for a reason outside the repository. */
async function turnsRedAfterPassing(backlog, builders) {
  const gates = { test: "test ! -e $MARKS/expired -o -e renewed" };
  const site = night({ backlog: linesFor("first"), builders, config: { gates } });
  await site.run();
  site.setMark("expired");
  site.setBacklog(backlog);
  return site;
}

const failedLines = (site) => site.events("task.failed").filter(({ task }) => !task.startsWith("repair-"));

test("a fixture expires under a cached pass: nobody is charged, and the repair lands first", async () => {
  const site = await turnsRedAfterPassing(linesFor("a", "b"), { "repair-*": "touch renewed" });
  await site.run();
  expect(site.landed().slice(1, 2)).toEqual([expect.stringMatching(/^repair-/)]);
  expect([site.landed().length, site.events("task.failed")]).toEqual([4, []]);
  expect(site.calls().filter((id) => id === "a" || id === "b")).toHaveLength(2);
});

test("when the repair gives up, the line that fixes the base still starts and lands", async () => {
  const site = await turnsRedAfterPassing(linesFor("a", "b", "c", "fix"), { fix: "touch renewed" });
  await site.run();
  expect(site.landed().slice(0, 2)).toEqual(["first", "fix"]);
  expect([site.landed().length, failedLines(site)]).toEqual([5, []]);
});

test("a server that a gate needs goes down and comes back: no line is charged, and the night goes on by itself", async () => {
  const site = await turnsRedAfterPassing(linesFor("a", "b", "c"), { "repair-*": awaitMark("never") });
  const { ended } = await site.daemon("--until-idle");
  await eventually(() => site.events("base.red").length > 1);
  rmSync(join(site.marks, "expired"));
  await ended;
  expect([site.landed().length, site.events("task.failed"), site.events("task.held")]).toEqual([4, [], []]);
});

describe("the closing audit", () => {
  const files = { ".gitignore": "cache\n", "source.txt": "good\n" };
  /** Like a build tool that trusts its cache too much. */
  const gates = { test: "mkdir -p cache; [ -e cache/built ] || cp source.txt cache/built; grep -q good cache/built" };

  test("gates the last head once from nothing, and the report says so", async () => {
    const site = night({ files, backlog: linesFor("a", "b after:a"), config: { gates, keep: ["cache"] } });
    await site.run();
    await site.run();
    expect(site.events("audit.finished")).toMatchObject([{ outcome: "passed", commit: site.head() }]);
    expect((await site.cli("report")).stdout).toMatch(/closing audit gated \w+ again from nothing, and it passed/);
  });

  test("finds what a cache hid, drops the caches, and has the base repaired", async () => {
    const builders = { b: "echo bad > source.txt", "repair-*": "echo good again > source.txt" };
    const config = { lanes: 1, gates, keep: ["cache"] };
    const site = night({ files, backlog: linesFor("a", "b after:a"), builders, config });
    await site.run();
    expect(site.events("audit.finished")[0]).toMatchObject({ outcome: "failed" });
    expect(site.landed()).toEqual(["a", "b", expect.stringMatching(/^repair-/)]);
    expect((await site.cli("report")).stdout).toMatch(
      /and it failed: Gate test exited with 1. The caches were dropped/,
    );
  });

  test("is not run after a night that reused nothing", async () => {
    const site = night({ backlog: linesFor("a", "b") });
    await site.run();
    expect([site.landed().length, site.events("audit.finished")]).toEqual([2, []]);
  });
});
