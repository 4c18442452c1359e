import { join } from "node:path";
import { expect, test } from "vitest";
import { Ledger } from "../../../ledger/ledger.ts";
import { linesFor } from "../../support/night.ts";
import { gateRun, HOUR } from "../../support/written-ledger.ts";
import { ADD_NET, append, NODE_GATE, nodeTest, put, SHOP, shop } from "./support.ts";

const TESTS = `${NODE_GATE.run} {files}`;
const BREAK = append("src/price.js", "exports.gross = (net) => net * 2;");
const check = (name) => `nightmill check > $MARKS/${name} 2>&1; echo "exit $?" >> $MARKS/${name}\n`;
const EARLY = /Only the tests nearest to the change were run.*exit 1/s;

/** Runs one builder on a project whose gate has passed, and is on record as taking `gateMs`. */
async function build(builder, { gateMs = HOUR, gate = {}, ...options } = {}) {
  const builders = { a: `${builder}echo "STATUS: nothing-to-do"` };
  const site = shop({ builders, backlog: "", gate: { ...NODE_GATE, tests: TESTS, ...gate }, ...options });
  await site.cli("check");
  const ledger = Ledger.open(join(site.state, "ledger.db"));
  ledger.append(gateRun("test", "passed", gateMs));
  ledger.close();
  site.setBacklog(linesFor("a"));
  await site.run();
  const runs = site.events("gate.finished").filter(({ tasks }) => tasks.includes("a"));
  return { site, runs: runs.map(({ gate, outcome }) => `${gate} ${outcome}`) };
}

const FAILS_TWICE = ["test (nearest tests) failed", "test (nearest tests) failed"];

test("a broken test is reported without the whole gate, which a second check of the same files runs", async () => {
  const { site, runs } = await build(BREAK + check("first") + check("second"));
  expect(site.mark("first")).toMatch(/test\/price.test.js\nFAIL gross\n200 == 125\n.*failing "gross".*The full log/s);
  expect(site.mark("first")).toMatch(EARLY);
  expect(site.mark("second")).not.toMatch(EARLY);
  expect(runs).toEqual([...FAILS_TWICE, "test (before the change) passed", "test failed"]);
});

test("a test that imports the changed code is found, and one that failed last time comes first", async () => {
  const files = {
    ...SHOP,
    "src/tax.js": "exports.rate = 1;",
    "src/fee.js": "exports.fee = require('./base.js').base;",
    "src/base.js": "exports.base = 1;",
    "test/cart.test.js": nodeTest("cart", 'assert.equal(require("../src/tax.js").rate, 1)'),
    "test/far.test.js": nodeTest("far", 'assert.equal(require("../src/fee.js").fee, 1)'),
  };
  const { site } = await build(
    put("src/base.js", "exports.base = 2;") +
      check("far") +
      put("src/tax.js", "exports.rate = 2;") +
      check("again") +
      put("src/base.js", "exports.base = 1;") +
      check("importer"),
    { files },
  );
  expect(["far", "again", "importer"].map((name) => EARLY.test(site.mark(name)))).toEqual([false, true, true]);
  expect([site.mark("again"), site.mark("importer")]).toEqual([
    expect.stringContaining('failing "far"'),
    expect.stringContaining('failing "cart"'),
  ]);
});

test("a green answer needs the whole gate, and proof reuses the run of the changed file", async () => {
  const change =
    append("src/price.js", "exports.one = 1;") +
    append("test/price.test.js", 'test("one", () => assert.equal(price.one, 1));');
  const { site, runs } = await build(change + check("answer"));
  expect(site.mark("answer")).toMatch(/Passed: test\nThe change is proven.*exit 0/s);
  expect(runs.slice(0, 2)).toEqual(["test (nearest tests) passed", "test passed"]);
  expect(runs).not.toContain("test (after the change) passed");
});

test("a quick gate is just run", async () => {
  expect((await build(BREAK + check("answer"), { gateMs: 1 })).runs).toEqual(["test failed"]);
});

test("a file that does not end is given up for the whole gate, and not tried again", async () => {
  const change = (name) => append("src/price.js", `exports.${name} = 1;`) + check(name);
  const { site, runs } = await build(change("first") + change("second"), {
    gateMs: 10_000,
    gate: { tests: "sleep 600 # {files}" },
  });
  expect(site.mark("second")).toMatch(/^Passed: test/);
  expect(runs.filter((run) => run.includes("nearest"))).toEqual(["test (nearest tests) stopped"]);
});

const NEEDS_BUILD = nodeTest("built", "assert.ok(process.env.BUILT)");
test.each([
  ["cannot pass alone on the base", { "test/price.test.js": NEEDS_BUILD }, ADD_NET, `BUILT=1 ${NODE_GATE.run}`],
  ["is new", {}, put("test/new.test.js", NEEDS_BUILD), `BUILT=1 ${NODE_GATE.run}`],
  ["is not part of the gate", {}, BREAK, `${NODE_GATE.run} test/other.test.js`],
])("a file that %s is no evidence", async (_, files, change, run) => {
  const { site } = await build(change + check("answer"), { files: { ...SHOP, ...files }, gate: { run } });
  expect(site.mark("answer")).toMatch(/^Passed: test.*exit 0/s);
});

test("a new file counts once it fails alone as it did in the whole gate", async () => {
  const failing = put("test/new.test.js", nodeTest("new", "assert.equal(1, 2)"));
  const { site } = await build(failing + check("first") + append("src/price.js", "exports.one = 1;") + check("second"));
  expect(["first", "second"].map((name) => EARLY.test(site.mark(name)))).toEqual([false, true]);
});
