import { expect, test } from "vitest";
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
