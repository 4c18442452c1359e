import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scriptClock } from "../../support/clock.ts";
import { awaitMark, eventually, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 3);
const EDIT_DELAY_MS = 10_000;

const BUILDER = `job=$(grep -om1 'job [0-9]*$' "$PROMPT" | tr -d ' '); echo $job >> $MARKS/started
${awaitMark("go")}; echo built >> $job.txt`;

/** An owner and a colleague who share a tracked backlog. Each line asks for a numbered job, and starts with a typo. */
function team() {
  const wanted = [];
  let jobs = 0;
  const newLine = (isWanted = true) => {
    if (isWanted) wanted.push(`job${jobs}`);
    return `- [ ] Write the reprot on job ${jobs}${jobs++ % 3 === 0 ? ` id:report-${jobs}` : ""}\n`;
  };
  const site = night({ backlog: newLine() + newLine(), tracked: true, builders: { "*": BUILDER } });
  const moveClock = scriptClock(site);
  const owner = (...args) => git(site.checkout, ...args);
  const backlog = () => site.read("BACKLOG.md");
  const isOnMain = () => owner("branch", "--show-current") === "main";
  const commit = () => owner("commit", "--allow-empty", "-am", "Edit the backlog");
  const correct = (text) => text.replace(/(\[ \] .*)reprot/, "$1report");
  const colleague = (edit) => site.pushElsewhere({ "BACKLOG.md": edit(`${site.onBranch("BACKLOG.md")}\n`) });
  owner("branch", "old");

  const moves = {
    append: () => isOnMain() && site.setBacklog(backlog() + newLine()),
    prepend: () => isOnMain() && site.setBacklog(newLine() + backlog()),
    correct: () => isOnMain() && site.setBacklog(correct(backlog())),
    commit,
    async pull() {
      if (isOnMain()) expect(await site.cli("pull")).toMatchObject({ code: 0 });
    },
    async pullWithGit() {
      try {
        if (isOnMain()) owner("pull", "--no-rebase", "--no-edit", "--autostash");
      } catch {
        // A conflict stays in the file until the next `nightmill pull`.
      }
    },
    async push() {
      if (!isOnMain()) return;
      commit();
      await moves.pull();
      owner("push");
    },
    switch() {
      commit();
      owner("switch", isOnMain() ? "old" : "main");
      if (isOnMain()) return;
      // On `main` it would be work, and here it is an abandoned plan.
      site.setBacklog(backlog() + newLine(false));
      commit();
    },
    colleagueAppends: () => colleague((text) => text + newLine()),
    colleagueCorrects: () => colleague(correct),
  };

  async function make(move) {
    const isColleague = move.startsWith("colleague");
    if (!isColleague && owner("ls-files", "--unmerged")) await moves.pull();
    await moves[move]();
  }

  /** A night in which these moves are made while the first builders are at work. */
  async function runNight(meanwhile) {
    rmSync(join(site.marks, "go"), { force: true });
    const started = site.mark("started");
    const { child, ended } = site.spawn("run", "--until-idle");
    const hasEnded = () => child.exitCode !== null;
    await eventually(() => hasEnded() || site.mark("started") !== started);
    for (const move of meanwhile) await make(move);
    site.setMark("go");
    while (meanwhile.length > 0 && !hasEnded()) {
      // The daemon reads the task files and plans again when it is asked anything.
      await site.cli("resume");
      moveClock(EDIT_DELAY_MS);
    }
    expect(await ended).toMatchObject({ code: 0 });
  }

  const loseLedger = () => rmSync(site.env.NIGHTMILL_HOME, { recursive: true, force: true });
  return { site, wanted, make, runNight, loseLedger, isOnMain };
}

const jobsIn = (text, box) =>
  [...text.matchAll(new RegExp(`\\[${box}\\] .*job (\\d+)`, "g"))].map(([, job]) => `job${job}`);
const builtJobs = (site) => site.filesOnBranch().flatMap((file) => /^(job\d+)\.txt$/.exec(file)?.[1] ?? []);

const move = fc.constantFrom(
  ...["append", "prepend", "correct", "commit", "pull", "pullWithGit", "push", "switch"],
  ...["colleagueAppends", "colleagueCorrects"],
);
const day = fc.record({
  before: fc.array(move, { maxLength: 4, size: "max" }),
  meanwhile: fc.array(move, { maxLength: 2 }),
  losesLedger: fc.constantFrom(false, false, false, true),
});

test(
  "whatever an owner and a colleague do, no task is lost, built twice or ticked unbuilt",
  async () => {
    const property = fc.asyncProperty(fc.array(day, { minLength: 2, maxLength: 3 }), async (days) => {
      const { site, wanted, make, runNight, loseLedger, isOnMain } = team();
      for (const { before, meanwhile, losesLedger } of days) {
        if (losesLedger) loseLedger();
        for (const move of before) await make(move);
        await runNight(meanwhile);
        const ticked = jobsIn(`${site.read("BACKLOG.md")}\n${site.onBranch("BACKLOG.md")}`, "x");
        expect(builtJobs(site), "ticked only if built").toEqual(expect.arrayContaining(ticked));
      }
      if (!isOnMain()) await make("switch");
      await make("pull");
      await runNight([]);
      await make("pull");

      expect(builtJobs(site).sort(), "built").toEqual(wanted.sort());
      expect(site.landed(), "landed once").toHaveLength(wanted.length);
      expect(jobsIn(site.read("BACKLOG.md"), ".").sort(), "listed once").toEqual(wanted);
      expect(jobsIn(site.read("BACKLOG.md"), " "), "left open").toEqual([]);
      // A builder is stopped if the owner leaves the only branch that has its line, and goes on later.
      if (!days.some(({ meanwhile }) => meanwhile.includes("switch")))
        expect(site.mark("started").trim().split("\n").sort(), "paid for once").toEqual(wanted);
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  },
  RUNS * 120_000,
);
