import { describe, expect, test } from "vitest";
import { linesFor, night } from "../../support/night.ts";

const FORMAT = "sed -i s/var/let/ *.js";

async function nightWith(gates, builder, files = {}) {
  const site = night({
    files: { "a.js": "let a\n", ...files },
    backlog: linesFor("task"),
    builders: { task: builder },
    config: { gates },
  });
  await site.run();
  return site;
}

test("what a formatter rewrites lands with the change, for one builder run", async () => {
  const site = await nightWith({ format: FORMAT }, "echo 'var b' > b.js; nightmill check > $MARKS/check");
  expect([site.onBranch("b.js"), site.calls()]).toEqual(["let b", ["task"]]);
  expect(site.mark("check")).toMatch(/rewrites b\.js.*\nPassed/);
  expect((await site.cli("show", "task")).stdout).toContain("format rewrote b.js");
});

test("a snapshot that a gate writes lands with its test", async () => {
  const snapshots = "for js in *.js; do [ -e $js.snap ] || cp $js $js.snap; done";
  const site = await nightWith({ test: snapshots }, "echo 'let b' > b.js", { "a.js.snap": "let a\n" });
  expect(site.onBranch("b.js.snap")).toBe("let b");
});

test("the rewritten change is what the other gates judge", async () => {
  const gates = { format: FORMAT, test: "! grep 'let b' *.js" };
  const site = await nightWith(gates, "echo 'var b' > b.js");
  expect([site.landed(), site.events("task.failed")[0].topic]).toEqual([[], "test"]);
});

test("the rewritten change has to keep its contract too", async () => {
  const site = await nightWith({ test: "[ ! -e b.js ] || echo registry=elsewhere > .npmrc" }, "touch b.js");
  expect([site.landed(), site.events("task.failed")[0].stage]).toEqual([[], "contract"]);
});

test.each([
  ["a file that it also rewrites on the base", FORMAT],
  ["a report that it also writes on the base", "mkdir -p coverage; for js in *.js; do touch coverage/$js.html; done"],
  ["a file that differs on each run", "[ ! -e b.js ] || date +%s%N > timings.txt"],
])("%s is not the change's", async (_, gate) => {
  const site = await nightWith({ test: gate }, "echo 'let b' > b.js", { "old.js": "var old\n" });
  expect(site.filesOnBranch()).toEqual(["README.md", "a.js", "b.js", "nightmill.yaml", "old.js"]);
  expect(site.onBranch("old.js")).toBe("var old");
});

test("gates that undo each other fail the change, and do not run for ever", async () => {
  const gates = { one: "[ ! -e b.js ] || echo one > b.js", two: "[ ! -e b.js ] || echo two > b.js" };
  const site = await nightWith(gates, "touch b.js");
  expect([site.landed(), (await site.tasks()).task.reason]).toEqual([[], expect.stringContaining("rewrites b.js")]);
});

describe("what setup generates", () => {
  const files = { "schemas/user": "name\n", "types/user": "name\n", "local.cfg": "shared\n" };

  async function nightWithSetup(setup, builder) {
    const site = night({ files, backlog: linesFor("task"), builders: { task: builder }, config: { setup } });
    await site.run();
    expect([site.landed(), site.calls()]).toEqual([["task"], ["task"]]);
    return site;
  }

  test("lands with the change if the repository commits it", async () => {
    const site = await nightWithSetup("cp schemas/* types", "echo age >> schemas/user; echo total > schemas/order");
    expect([site.onBranch("types/user"), site.onBranch("types/order")]).toEqual(["name\nage", "total"]);
  });

  test("does not land if setup writes such files on the base too", async () => {
    const setup = "echo patched >> local.cfg; for name in schemas/*; do cp $name $name.out; done";
    const site = await nightWithSetup(setup, "echo total > schemas/order; echo more >> local.cfg");
    expect(site.filesOnBranch().filter((path) => path.endsWith(".out"))).toEqual([]);
    expect(site.onBranch("local.cfg")).toBe("shared\nmore");
  });
});
