import { expect, test } from "vitest";
import { eventually, linesFor } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";
import { ADD_NET, APPROVE, append, BLOCK, NODE_GATE, nodeTest, proofRuns, put, SHOP, shop } from "./support.ts";

const NEW_RATE = "sed -i s/1.25/1.5/ src/price.js; sed -i s/125/150/ test/price.test.js; echo Trust me";
const UNTESTED = put("src/discount.js", "exports.discount = () => 0;");
const SILENT_GATE = "node --test > /dev/null";
const evidence = async (site) =>
  Object.fromEntries(Object.values(await site.tasks()).map((task) => [task.id, task.evidence ?? task.state]));

test.each([
  ["names its tests", NODE_GATE, ["net"]],
  ["only exits", SILENT_GATE, ["gate test"]],
])("a new test proves a change, with no review, under a gate that %s", async (_, gate, provenBy) => {
  const site = shop({ gate, builders: { a: ADD_NET }, reviewer: BLOCK });
  await site.run();
  expect([await evidence(site), site.mark("reviews")]).toEqual([{ a: "proven" }, ""]);
  expect(site.events("proof.finished")).toMatchObject([{ provenBy }]);
  expect(git(site.remote, "log", "-1", "--format=%(trailers:key=Nightmill-Evidence,valueonly)")).toBe("proven");
});

test("a check proves a change only if it fails without it", async () => {
  const backlog = `${linesFor("a")}  check: test -f a.txt\n${linesFor("b")}  check: test -f README.md\n`;
  const site = shop({ backlog, builders: {} });
  await site.run();
  expect(await evidence(site)).toEqual({ a: "proven", b: "unproven" });
});

test("a check that the builder has made to agree with its code proves nothing", async () => {
  const files = { ...SHOP, "spec/net.js": nodeTest("net", 'assert.equal(require("../src/price.js").net(125), 100)') };
  const builders = { a: `${append("src/price.js", "exports.net = (gross) => gross;")}sed -i s/100/125/ spec/net.js` };
  const site = shop({ files, builders, backlog: `${linesFor("a")}  check: ${NODE_GATE.run} spec/net.js\n` });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining("new code: net") });
});

test("an unproven change gets one call on its diff, docs get none, and the reviewer never sees the summary", async () => {
  const builders = { a: `${append("src/price.js", "// More")}echo Trust me`, docs: "echo More >> README.md" };
  const site = shop({ builders, reviewer: APPROVE });
  await site.run();
  expect([await evidence(site), site.mark("reviews")]).toEqual([{ a: "reviewed", docs: "unproven" }, "a finder\n"]);
  expect(site.mark("seen.a")).toMatch(/does this diff do the task.*\+\/\/ More/s);
  expect(site.mark("seen.a")).not.toMatch(/Trust me|After the change/);
});

test("a change that the short review blocks goes back, and is looked at again even if it is proven by then", async () => {
  const builders = { a: `if [ -e src/discount.js ]; then\n${ADD_NET}else\n${UNTESTED}fi` };
  const site = shop({ builders, reviewer: `if [ $NIGHTMILL_ATTEMPT = 1 ]; then ${BLOCK}; else ${APPROVE}; fi` });
  await site.run();
  expect([site.landed(), site.mark("reviews")]).toEqual([["a"], "a finder\na finder\n"]);
  expect(site.prompts("a")[1]).toContain("It is not done");
});

test.each([
  ["there is none", undefined, {}],
  ["it is out of quota", "exit 75", {}],
  ["it gives no verdict", "echo Hello", {}],
  ["`review.unproven` is off", BLOCK, { unproven: false }],
])("with no reviewer, because %s, a change lands as unproven and leads the report", async (_, reviewer, review) => {
  const site = shop({ backlog: linesFor("a", "b after:a"), builders: { a: ADD_NET, b: UNTESTED }, reviewer, review });
  await site.run();
  expect(await evidence(site)).toEqual({ a: "proven", b: "unproven" });
  expect((await site.cli("report")).stdout).toMatch(/1 unproven.*Landed\n +Do b .* unproven .*\n +Do a .* proven /s);
});

test("a change to tested behaviour is reviewed, with the failing tests as the question", async () => {
  const site = shop({ builders: { a: NEW_RATE }, reviewer: APPROVE });
  await site.run();
  expect(await evidence(site)).toEqual({ a: "reviewed" });
  expect(site.mark("seen.a")).toMatch(/fail on the new code: gross\n.*Does the task ask.*150 == 125/s);
  expect(site.mark("seen.a")).not.toContain("Trust me");
  expect((await site.cli("report")).stdout).toContain("changed tests");
});

test.each([
  ["names its tests", NODE_GATE, "new code: gross"],
  ["only exits", SILENT_GATE, "new code: node --test"],
])("with nobody to review it, it waits for `approve`, under a gate that %s", async (_, gate, reason) => {
  const site = shop({ gate, builders: { a: NEW_RATE } });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({
    next: "nightmill approve a",
    reason: expect.stringContaining(reason),
  });
  await site.cli("approve", "a");
  await site.run();
  expect([await evidence(site), site.calls()]).toEqual([{ a: "reviewed" }, ["a"]]);
});

test("a test that is renamed or moved is not missing, but one that is swapped for a new one is", async () => {
  const renamed = `${ADD_NET}sed -i 's/"label"/"prints cents"/' test/price.test.js; mv test/other.test.js test/pi.test.js`;
  const swapped = `${append("src/price.js", "exports.half = 0.5;")}sed -i 's/"gross"/"half"/; s/gross(100), 125/half, 0.5/' test/price.test.js`;
  const site = shop({ backlog: linesFor("renamed", "swapped after:renamed"), builders: { renamed, swapped } });
  await site.run();
  expect(await evidence(site)).toEqual({ renamed: "proven", swapped: "held" });
  expect((await site.tasks()).swapped.reason).toContain("no longer run: gross");
});

test.each([
  ["a removed file", "rm test/other.test.js", "what is taken out of test/other.test.js"],
  ["a removed test", `${ADD_NET}sed -i '/"label"/,$d' test/price.test.js`, "what is taken out of test/price.test.js"],
  ["a new test that runs alone", `${ADD_NET}sed -i 's/^test(/test.only(/' test/net.test.js`, "test/net.test.js skips"],
])("under a gate that names no tests, %s still waits for a review", async (_, a, reason) => {
  const site = shop({ gate: SILENT_GATE, builders: { a } });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining(reason) });
});

test("where only `tests` names its tests, the changed files are compared, also if the old tests run whole", async () => {
  const gate = { run: SILENT_GATE, tests: `: like mocha; ${NODE_GATE.run} {files}` };
  const site = shop({ gate, builders: { a: `${ADD_NET}sed -i 's/^test("label"/false \\&\\& &/' test/price.test.js` } });
  await site.run();
  expect((await site.tasks()).a.reason).toContain("no longer run: label");
});

test("source that keeps tests from running is found in its batch, and the rest of the batch lands", async () => {
  const builders = { a: "touch a.js", exits: append("src/price.js", "process.exit(0);"), c: "touch c.js" };
  const site = shop({ builders, lanes: 3 });
  await site.run();
  expect(await evidence(site)).toEqual({ a: "unproven", exits: "held", c: "unproven" });
  expect((await site.tasks()).exits.reason).toContain("no longer run: gross, label");
});

test("a test that one change has renamed does not send the rest of its batch back to be gated alone", async () => {
  const renamed = `${ADD_NET}sed -i 's/"label"/"prints cents"/' test/price.test.js`;
  const gate = {
    ...NODE_GATE,
    run: `[ ! -e first.js ] || until [ -e $MARKS/go ]; do sleep 0.05; done; ${NODE_GATE.run}`,
  };
  const site = shop({
    gate,
    builders: { first: "touch first.js", renamed, other: "sleep 1; touch other.js" },
    lanes: 3,
  });
  const running = site.run();
  await eventually(() => site.events("review.skipped").length === 3);
  site.setMark("go", "");
  await running;
  expect([site.landed().length, site.events("proof.wanted")]).toEqual([3, []]);
});

test("with `tests`, only the files concerned run, and what `nightmill check` ran is not run again", async () => {
  const gate = { ...NODE_GATE, tests: `echo {files} >> $MARKS/files; ${NODE_GATE.run} {files}` };
  const edit = append("test/price.test.js", 'test("half", () => assert.equal(price.half, 0.5));');
  const a = `${append("src/price.js", "exports.half = 0.5;")}nightmill check > $MARKS/first\n${edit}nightmill check > $MARKS/second`;
  const site = shop({ gate, builders: { a: `while [ ! -e $MARKS/go ]; do sleep 0.05; done\n${a}` } });
  const night = site.spawn("run", "--until-idle");
  await eventually(() => site.hasMark("calls") && site.events("base.green").length > 0);
  site.setMark("go");
  await night.ended;
  expect(site.mark("first")).toContain("The change is unproven");
  expect(site.mark("second")).toContain("The change is proven. Fails without the change, and passes with it: half");
  expect([proofRuns(site).length, site.mark("files")]).toEqual([3, "test/price.test.js\n".repeat(3)]);
  expect(site.events("task.landed")).toMatchObject([{ cached: true }]);
  expect(await evidence(site)).toEqual({ a: "proven" });
});

test("a test file that `tests` cannot run is left to the whole gate", async () => {
  const files = { ...SHOP, "e2e/rate.spec.sh": "grep -q 1.25 src/rate.txt\n", "src/rate.txt": "1.25\n" };
  const gate = { run: `${NODE_GATE.run} && for f in e2e/*; do sh $f; done`, tests: `${NODE_GATE.run} {files}` };
  const site = shop({ files, gate, builders: { a: "sed -i s/1.25/1.5/ src/rate.txt e2e/rate.spec.sh" } });
  await site.run();
  expect((await site.tasks()).a.reason).toContain("changes tested behaviour");
});

test("a JUnit report never lands, and one that the builder has forged is not read", async () => {
  const gate = { run: "node --test --test-reporter=junit --test-reporter-destination=junit.xml", junit: "junit.xml" };
  const forged = `${gate.run}; git add -f junit.xml; sed -i 's/^test("label"/test.skip("label"/' test/price.test.js`;
  const site = shop({ gate, builders: { a: ADD_NET + gate.run, forged } });
  await site.run();
  expect(await evidence(site)).toEqual({ a: "proven", forged: "held" });
  expect((await site.tasks()).forged.reason).toContain("no longer run: label");
  expect(site.filesOnBranch()).not.toContain("junit.xml");
});

test("an old test that fails only once is not held against the change", async () => {
  const isOldTestsOnNewCode =
    "grep -q net src/price.js && grep -q 'exports.net' src/price.js && [ ! -e test/net.test.js ]";
  const gate = `if ${isOldTestsOnNewCode} && mkdir $MARKS/once; then exit 1; fi; ${NODE_GATE.run}`;
  const site = shop({ gate, builders: { a: ADD_NET } });
  await site.run();
  expect([await evidence(site), site.hasMark("once")]).toEqual([{ a: "proven" }, true]);
});

test("a repair of a red branch is proven by the gate, unless it mends the test instead", async () => {
  const files = { ...SHOP, "src/price.js": SHOP["src/price.js"].replace("1.25", "1.5") };
  const outcomeOf = async (repair) => {
    const site = shop({ files, backlog: linesFor("a"), builders: { a: "touch a.txt", "repair-*": repair } });
    await site.run();
    return Object.entries(await evidence(site)).find(([id]) => id.startsWith("repair"))?.[1];
  };
  expect(await outcomeOf("sed -i s/1.5/1.25/ src/price.js")).toBe("proven");
  expect(await outcomeOf("sed -i s/125/150/ test/price.test.js")).toBe("held");
});
