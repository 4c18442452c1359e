import { expect, test } from "vitest";
import { awaitMark, eventually, linesFor, night } from "../../support/night.ts";

const RECORD = 'echo "$NIGHTMILL_COMMIT $(git rev-parse HEAD) $(git status --porcelain)" >> $MARKS/deployed';
const deployed = (site) =>
  site
    .mark("deployed")
    .trim()
    .split("\n")
    .map((line) => line.trim());
const of = (commit) => `${commit} ${commit}`;

test("deploys once per `every` from a clean tree, holds up no landing, and once more when the night ends", async () => {
  const site = night({
    backlog: linesFor("a", "b after:a", "c after:b"),
    config: { deploy: { run: `${RECORD}; touch litter; ${awaitMark("go")}` } },
  });
  const { ended } = await site.daemon("--until-idle");
  await eventually(() => site.landed().length === 3);
  site.setMark("go");
  await ended;
  expect(deployed(site)).toEqual([of(site.head("main~2")), of(site.head())]);
  expect(site.events("deploy.finished").map(({ tasks }) => tasks)).toEqual([["a"], ["b", "c"]]);
  await site.run();
  expect(deployed(site)).toHaveLength(2);
});

test("a failed health check rolls back, names the batch, and stops deploys until the owner resumes", async () => {
  const site = night({
    backlog: linesFor("a"),
    config: { deploy: { run: RECORD, health: "[ ! -f b.txt -o -e $MARKS/fixed ]", every: "1ms" } },
  });
  await site.run();
  const good = site.head();
  await site.cli("add", "Do b id:b");
  expect(await site.run()).toContain(`The health check exited with 1; rolled back to ${good.slice(0, 7)} (b)`);
  expect(deployed(site)).toEqual([of(good), of(site.head()), of(good)]);

  await site.cli("add", "Do c id:c");
  await site.run();
  expect([site.landed(), deployed(site).length]).toEqual([["a", "b", "c"], 3]);
  site.setMark("fixed");
  await site.cli("resume");
  await site.run();
  expect(site.events("deploy.finished").at(-1)).toMatchObject({
    outcome: "deployed",
    commit: site.head(),
    tasks: ["b", "c"],
  });
});

test("`deploy` deploys now, but never a red head", async () => {
  const site = night({ config: { gates: { test: "test ! -f bad" }, deploy: { run: RECORD } } });
  expect((await site.cli("deploy")).code).toBe(0);
  expect(deployed(site)).toEqual([of(site.head())]);
  site.pushElsewhere({ bad: "" });
  expect(await site.cli("deploy")).toMatchObject({ code: 1, stderr: expect.stringContaining("main is red") });
  expect([deployed(site).length, site.calls()]).toEqual([1, []]);
});

test("a builder cannot change the deploy script", async () => {
  const config = { deploy: { run: "./deploy.sh" }, limits: { attempts: 1 } };
  const site = night({
    files: { "deploy.sh": "#!/bin/sh\n" },
    backlog: linesFor("a"),
    builders: { a: "echo id >> deploy.sh" },
    config,
  });
  await site.run();
  expect((await site.tasks()).a).toMatchObject({ state: "held", reason: expect.stringContaining("deploy.sh") });
});

test("a deploy that a kill cut short is reported, and not repeated", async () => {
  const site = night({ backlog: linesFor("a"), config: { deploy: { run: `${RECORD}; sleep 600` } } });
  const daemon = await site.daemon();
  await eventually(() => site.hasMark("deployed"));
  daemon.child.kill("SIGKILL");
  await daemon.ended;
  expect(await site.run()).toContain("was cut short");
  expect(deployed(site)).toHaveLength(1);
});

test("the last deploy does not wait for a task that waits for a reviewer's quota", async () => {
  const agents = {
    scripted: { command: "$MARKS/builder.sh", vendor: "acme" },
    judge: { command: "exit 75", vendor: "other" },
  };
  const config = { agents, review: { reviewers: ["judge"], zones: ["c.txt"] }, deploy: { run: RECORD } };
  const site = night({
    backlog: linesFor("a", "b after:a", "c"),
    builders: { b: `${awaitMark("deployed")}; touch b` },
    config,
  });
  await site.run();
  expect([site.landed(), deployed(site).at(-1)]).toEqual([["a", "b"], of(site.head())]);
});
