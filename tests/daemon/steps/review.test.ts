import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";

const APPROVE = `echo '{"findings":[]}'`;
const finding = (severity) =>
  `echo '{"findings":[{"severity":"${severity}","file":"zone/a","line":1,"claim":"It divides by zero"}]}'`;
const ruling = (refuted) => `echo '{"verdicts":[{"id":"B1","refuted":${refuted},"reason":"Read it"}]}'`;
const IN_ZONE = "mkdir -p zone; echo $NIGHTMILL_ATTEMPT > zone/a";

function reviewed(reviewers, { review, builders = { a: IN_ZONE }, backlog = linesFor("a"), ...config } = {}) {
  const agents = { builder: { command: "$MARKS/builder.sh", vendor: "acme" } };
  for (const [name, { script, vendor = name }] of Object.entries(reviewers)) {
    agents[name] = { command: `cat > $MARKS/seen; echo ${name} $NIGHTMILL_ROLE >> $MARKS/reviews; ${script}`, vendor };
  }
  const settings = { reviewers: Object.keys(reviewers), zones: ["zone/**"], finders: 1, unproven: false, ...review };
  return night({ backlog, builders, config: { agents, tiers: { T2: ["builder"] }, review: settings, ...config } });
}

test("only a change in a zone is reviewed, after its gates, and a skip is recorded with its reason", async () => {
  const builders = { a: `${IN_ZONE}; echo Trust me`, red: "mkdir -p zone; touch zone/red bad" };
  const config = {
    builders,
    backlog: linesFor("a", "plain", "red"),
    gates: { test: "test ! -f bad" },
    limits: { attempts: 1 },
  };
  const site = reviewed({ other: { script: APPROVE } }, config);
  await site.run();
  expect([site.landed().toSorted(), site.mark("reviews")]).toEqual([["a", "plain"], "other finder\n"]);
  expect(site.mark("seen")).not.toContain("Trust me");
  expect(site.events("review.skipped")).toMatchObject([
    { task: "plain", reason: "It lands as unproven, with no review" },
  ]);
});

test("an exemption is always reviewed, and with nobody independent it waits for `approve`", async () => {
  const builders = {
    a: "printf '// eslint-disable-next-line -- safe\\nconst pct = raw > 100 ? raw / 100 : raw;\\n' > a.js",
  };
  const site = reviewed({ same: { script: APPROVE, vendor: "acme" } }, { builders });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({
    state: "held",
    reason: expect.stringContaining("a.js"),
    next: "nightmill approve a",
  });
  expect([site.landed(), site.mark("reviews")]).toEqual([[], ""]);
  await site.cli("approve", "a");
  await site.run();
  expect([site.landed(), site.calls()]).toEqual([["a"], ["a"]]);
});

test("an error, prose or a reviewer out of quota is no verdict", async () => {
  const broken = { failing: { script: "exit 1" }, chatty: { script: "echo Looks good to me" } };
  const held = reviewed(broken);
  await held.run();
  expect([held.landed(), (await held.tasks()).a.state]).toEqual([[], "held"]);

  const waiting = reviewed({ ...broken, spent: { script: `echo '{"resetsAt":"2099-01-01T00:00:00Z"}'; exit 75` } });
  await waiting.run();
  expect([waiting.landed(), (await waiting.tasks()).a.state]).toEqual([[], "reviewing"]);
});

test("a blocker goes back to the builder, and an improvement to the parking lot", async () => {
  const finder = `if [ $NIGHTMILL_ATTEMPT = 1 ]; then ${finding("blocker")}; else ${finding("improvement")}; fi`;
  const skeptic = `if [ $NIGHTMILL_ATTEMPT = 1 ]; then ${ruling(false)}; else ${ruling(true)}; fi`;
  const site = reviewed({ other: { script: `if [ $NIGHTMILL_ROLE = finder ]; then ${finder}; else ${skeptic}; fi` } });
  await site.run();
  expect([site.onBranch("zone/a"), site.calls()]).toEqual(["2", ["a", "a"]]);
  expect(site.prompts("a")[1]).toContain("zone/a:1: It divides by zero");
  expect(site.read("PARKING.md")).toMatch(/It divides by zero.*#proposed/);
});

test("rounds are capped", async () => {
  const script = `if [ $NIGHTMILL_ROLE = finder ]; then ${finding("blocker")}; else ${ruling(false)}; fi`;
  const site = reviewed({ other: { script } }, { review: { rounds: 2 }, limits: { attempts: 9 } });
  await site.run();
  expect([site.calls().length, site.landed(), (await site.tasks()).a.next]).toEqual([2, [], "nightmill approve a"]);
});

test("a review holds no lane, and its approval survives a clean rebase but not a repair", async () => {
  const builders = { a: `${IN_ZONE}; [ $NIGHTMILL_ATTEMPT = 1 ] && touch left || rm left` };
  const config = { builders, lanes: 1, backlog: linesFor("a", "b"), gates: { test: "! ls left right" } };
  for (const [foreign, reviews] of [
    ["harmless", 1],
    ["right", 2],
  ]) {
    const site = reviewed({ other: { script: `${awaitMark("go")}; ${APPROVE}` } }, config);
    const { ended } = await site.daemon("--until-idle");
    await eventually(() => site.landed().length === 1 && site.hasMark("reviews"));
    site.pushElsewhere({ [foreign]: "" });
    site.setMark("go");
    await ended;
    expect([site.landed(), site.events("review.finished").length]).toEqual([["b", "a"], reviews]);
  }
});

test("a shadow review is recorded, and holds up no landing", async () => {
  const reference = { script: `${awaitMark("go")}; ${APPROVE}` };
  const site = reviewed(
    { other: { script: APPROVE }, reference },
    { review: { reviewers: ["other"], shadow: { reviewer: "reference", sample: 1 } } },
  );
  const { ended } = await site.daemon("--until-idle");
  await eventually(() => site.landed().length === 1);
  site.setMark("go");
  await ended;
  expect(site.events("review.shadowed")).toMatchObject([{ agent: "reference", reviewer: "other", agreed: true }]);
});

test("the owner can overrule a reviewer's blocker on a script", async () => {
  const finding = { severity: "blocker", file: "zone", claim: "It is wrong" };
  const agents = {
    builder: { command: "$MARKS/builder.sh", vendor: "a" },
    reviewer: { command: `echo '${JSON.stringify({ findings: [finding] })}'`, vendor: "b" },
  };
  const review = { reviewers: ["reviewer"], zones: ["zone"], finders: 1, skeptics: 0, rounds: 1 };
  const site = night({ backlog: linesFor("a\n  run: touch zone"), config: { agents, review } });
  await site.run();
  expect((await site.cli("approve", "a")).code).toBe(0);
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

test("reviews wait for a slot in plain sight: status says so, cancel does not wait, and reload adds slots", async () => {
  const builders = { "*": "mkdir -p zone; touch zone/$NIGHTMILL_TASK" };
  const site = reviewed(
    { other: { script: `${awaitMark("go")}; ${APPROVE}` } },
    { builders, lanes: 1, backlog: linesFor("a", "b", "c", "d") },
  );
  await site.daemon();
  await eventually(() => site.events("precheck.passed").length === 4 && site.hasMark("reviews"));
  expect(await site.tasks()).toMatchObject({
    a: { state: "reviewing", reason: "Its change is being reviewed" },
    b: { state: "waiting", reason: expect.stringContaining("waits for another review") },
  });

  // The review of `a` cannot end yet, so this would hang if it waited for it.
  expect((await site.cli("cancel", "b")).code).toBe(0);
  writeFiles(site.checkout, { "nightmill.yaml": site.read("nightmill.yaml").replace("lanes: 1", "lanes: 3") });
  await site.cli("reload");
  await eventually(() => site.events("review.started").length === 3);
  site.setMark("go");
  await eventually(() => site.landed().length === 3);
  expect(site.landed().toSorted()).toEqual(["a", "c", "d"]);
});
