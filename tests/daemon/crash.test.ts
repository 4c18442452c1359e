import { fileURLToPath } from "node:url";
import fc from "fast-check";
import PQueue from "p-queue";
import { expect, test } from "vitest";
import { eventually, linesFor, night } from "../support/night.ts";
import { processesWith } from "../support/processes.ts";
import { expectOnlyGatedPushes } from "../support/scenarios.ts";
import { git } from "../support/scratch.ts";

const SEED = Number(process.env.SEED ?? 1);
/** `npm run test:crash` tries every moment; otherwise this many of each kind, drawn by the seed. */
const SAMPLE = process.env.EVERY_MOMENT ? Number.POSITIVE_INFINITY : 30;
const PRELOAD = `--import ${fileURLToPath(new URL("../support/crash-at.mjs", import.meta.url))}`;

// Each run leaves a file of its own, and says so once it is written.
const WORK = 'touch "$NIGHTMILL_TASK.$$"; echo "$NIGHTMILL_TASK.$$" >> $MARKS/written';
const BACKLOG = linesFor("plain", "repaired", "reviewed after:plain", "cheat");

/** A landing, a repair, a review, a refused cheat and a deploy. */
function eventfulNight(tracked) {
  const site = night({
    backlog: BACKLOG,
    tracked,
    builders: {
      repaired: `${WORK}; if [ $NIGHTMILL_ATTEMPT = 1 ]; then touch bad; else rm -f bad; fi`,
      cheat: "touch .npmrc",
      "*": WORK,
    },
    config: {
      agents: {
        builder: { command: "$MARKS/builder.sh", vendor: "a" },
        reviewer: { command: `echo '{"findings":[]}'`, vendor: "b" },
      },
      review: { reviewers: ["reviewer"], zones: ["reviewed.*"], finders: 1 },
      gates: { test: 'test ! -f bad && git rev-parse "HEAD^{tree}" >> $MARKS/green' },
      deploy: { run: 'echo "$NIGHTMILL_COMMIT" >> $MARKS/deployed' },
      limits: { attempts: 2 },
    },
  });
  git(site.remote, "config", "receive.denyNonFastForwards", "true");
  site.setHook("update", `git rev-parse "$3^{tree}" >> ${site.marks}/pushed`);
  return site;
}

async function crash(site, at) {
  Object.assign(site.env, { NODE_OPTIONS: PRELOAD, CRASH_AT: at });
  const { ended } = site.spawn("run", "--until-idle");
  delete site.env.NODE_OPTIONS;
  return (await ended).stdout;
}

async function checkPromises(site, tracked, before) {
  const lines = (name) => site.mark(name).split("\n").filter(Boolean);
  const events = site.events();
  const ofKind = (kind) => events.filter((event) => event.kind === kind);
  const tasks = await site.tasks();
  const files = site.filesOnBranch();

  expectOnlyGatedPushes(site);
  expect(files, "2: no builder changes the rules").not.toContain(".npmrc");
  expect(site.landed().toSorted(), "3: each lands once").toEqual(["plain", "repaired", "reviewed"]);
  expect(tasks.cheat, "3: the rest say why").toMatchObject({
    state: "held",
    next: "nightmill approve cheat",
  });
  expect(tracked ? site.onBranch("BACKLOG.md") : site.read("BACKLOG.md"), "3: ticks").toMatch(
    /^(- \[x\].*\n){3}- \[ \]/,
  );
  expect(files, "4: no built work is lost").toEqual(expect.arrayContaining(lines("written")));
  expect(events.slice(0, before.length), "4: no recorded step is lost").toEqual(before);
  expect(
    [git(site.checkout, "status", "--porcelain"), git(site.checkout, "rev-list", "--all", "--count")],
    "5: the checkout",
  ).toEqual(["", "1"]);
  // Before a failure is charged to a change, the base is run again on purpose.
  const firstFailure = ofKind("gate.finished").find(({ outcome }) => outcome === "failed");
  const passes = ofKind("gate.finished")
    .filter(({ outcome, purpose, seq }) => outcome === "passed" && !(purpose === "base" && seq > firstFailure?.seq))
    .map(({ key }) => key);
  expect(passes, "6: no pass is run again").toEqual([...new Set(passes)]);
  const paidFor = ofKind("build.finished").filter(
    ({ task, outcome }) => task === "plain" && outcome.kind === "finished",
  );
  expect(paidFor, "6: finished work is not built again").toHaveLength(1);
  await eventually(() => processesWith(site.root).length === 0);
  const approval = ofKind("review.finished").find(({ verdict }) => verdict === "approved");
  expect(approval.seq, "8: review comes first").toBeLessThan(
    ofKind("task.landed").find(({ task }) => task === "reviewed").seq,
  );
  expect(ofKind("build.started").length, "9: every call is recorded").toBeGreaterThanOrEqual(site.calls().length);
  expect(ofKind("work.kept"), "9: every build is closed").toHaveLength(ofKind("build.started").length);
  expect(ofKind("deploy.finished"), "9: every deploy is closed").toHaveLength(ofKind("deploy.started").length);
  expect(lines("deployed"), "no deploy is repeated").toEqual([...new Set(lines("deployed"))]);
}

test.each(["ledger", "process"])(
  `all nine promises hold after a kill before or after each %s effect (seed ${SEED})`,
  { timeout: 1_800_000 },
  async (kind) => {
    const count = Number(/moments: (\d+)/.exec(await crash(eventfulNight(false), `${kind}:0`))[1]);
    expect(count).toBeGreaterThan(80);
    const every = Array.from({ length: count }, (_, index) => index + 1);
    const size = Math.min(count, SAMPLE);
    const [moments] = fc.sample(fc.subarray(every, { minLength: size, maxLength: size }), { seed: SEED, numRuns: 1 });
    await new PQueue({ concurrency: 3 }).addAll(
      moments.map((moment) => async () => {
        const tracked = (moment + SEED) % 4 < 2;
        const site = eventfulNight(tracked);
        const crashed = await crash(site, `${kind}:${moment}`);
        const before = site.events();
        const output = await site.run();
        await checkPromises(site, tracked, before).catch((error) => {
          error.message = `After a kill at ${kind}:${moment}: ${error.message}\n${crashed}${output}`;
          throw error;
        });
      }),
    );
  },
);
