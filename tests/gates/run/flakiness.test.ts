import { expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";

/** Shell text that counts its runs under a name, and then tests the count `$n`. */
const onRun = (name, condition) => `{ echo >> $MARKS/${name}; n=$(wc -l < $MARKS/${name}); [ ${condition} ]; }`;

test.each([
  ["only on its third run", "$n = 3"],
  ["on every other run", "$((n % 2)) = 0"],
  ["on two runs out of three", "$((n % 3)) != 1"],
])("a change with which the gate passes %s does not land", async (_, condition) => {
  const gates = { test: `[ ! -e racy ] || ${onRun("racy", condition)}` };
  const site = night({ backlog: linesFor("a"), builders: { a: "touch racy" }, config: { gates } });
  await site.run();
  expect([site.landed(), (await site.tasks()).a.state]).toEqual([[], "held"]);
  expect(site.events("gate.flaky")[0]).toMatchObject({ cause: "change", tasks: ["a"] });
  expect((await site.cli("report")).stdout).toContain("A change by a made test flaky");
});

test("a builder cannot clear a failure by running `nightmill check` until it passes", async () => {
  const gates = { test: `[ ! -e racy ] || ${onRun("racy", "$((n % 2)) = 0")}` };
  const builders = { a: "touch racy; nightmill check || nightmill check || nightmill check" };
  const site = night({ backlog: linesFor("a"), builders, config: { gates, limits: { attempts: 1 } } });
  await site.run();
  expect([site.landed(), site.events("task.failed").length]).toEqual([[], 1]);
});

test("a gate that is flaky on the base charges no task, and the report names it", async () => {
  const site = night({
    backlog: linesFor("a", "b after:a", "c after:b"),
    builders: { a: "while [ $(cat $MARKS/runs | wc -l) -lt 3 ]; do sleep 0.02; done; touch a" },
    config: { gates: { test: onRun("runs", "$((n % 4)) != 1") } },
  });
  await site.run();
  expect([site.landed(), site.events("task.failed"), site.events("base.red")]).toEqual([["a", "b", "c"], [], []]);
  expect((await site.cli("report")).stdout).toContain("test is flaky on the branch itself");
});
