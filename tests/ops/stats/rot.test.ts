import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { git, writeFiles } from "../../support/scratch.ts";
import { at, DAY, MINUTE, quickTask, writtenLedger } from "../../support/written-ledger.ts";

const lines = (name, count = 10) => Array.from({ length: count }, (_, number) => `${name} line ${number}\n`);

test("rewritten lines are counted at 7 and 30 days, through moves, indentation and insertions", async () => {
  const site = writtenLedger();
  const entries = [];
  const start = at(1, "22:00");
  function commit(day, files) {
    const time = start + day * DAY;
    writeFiles(site.checkout, files);
    git(site.checkout, "add", "--all");
    const env = { ...site.env, GIT_COMMITTER_DATE: new Date(time).toISOString() };
    execFileSync("git", ["commit", "-qm", `Day ${day}`], { cwd: site.checkout, env });
    const made = git(site.checkout, "rev-parse", "HEAD");
    // The factory sees a manual commit only days later.
    entries.push([time + (day >= 1 ? 3 * DAY : 0), { kind: "head.moved", branch: "main", commit: made }]);
    return made;
  }
  const a = lines("a");
  const b = lines("b");
  const odd = 'b "é" *.txt';
  entries.push(
    ...quickTask("a", start - MINUTE, {
      commit: commit(0, { "a.txt": a.join(""), "deep/package-lock.json": lines("lock", 99).join("") }),
    }),
    ...quickTask("b", start + MINUTE, { model: "large", commit: commit(0.001, { [odd]: b.join("") }) }),
  );
  // In the first week two lines of `a` are changed, one is indented, and others are put above.
  commit(6, { "a.txt": [...lines("new", 3), "x\n", "y\n", `  ${a[2]}`, ...a.slice(3)].join("") });
  // In the first month `a` loses two more lines, and `b` is moved and loses one.
  git(site.checkout, "mv", odd, "moved.txt");
  commit(20, { "a.txt": a.slice(2, 8).join(""), "moved.txt": b.slice(1).join("") });
  commit(31, { "a.txt": "gone\n" });
  site.write(entries);
  git(site.root, "clone", "--bare", site.checkout, site.paths.clone);

  const rewritten = async () => {
    const { groups, coverage } = (await site.json("stats", "--since", "all")).rot;
    const byModel = groups.filter(({ by }) => by === "model");
    return [
      coverage,
      byModel.map(({ group, within7Days: week, within30Days: month }) => [
        group,
        week.lines,
        week.rewritten,
        month.rewritten,
      ]),
    ];
  };
  const expected = [
    [7, 30].map((days) => ({ days, oldEnough: 2, measured: 2 })),
    [
      ["large", 10, 0, 1],
      ["small", 10, 2, 4],
    ],
  ];
  expect(await rewritten()).toEqual(expected);
  // Final counts come from the cache, so git is no longer needed.
  rmSync(site.paths.clone, { recursive: true });
  expect(await rewritten()).toEqual(expected);
});

test("says when the figures come from a sample, and when no landing is old enough", async () => {
  const site = writtenLedger();
  site.write(quickTask("a", Date.now() - 10 * DAY));
  const { stdout } = await site.cli("stats");
  expect(stdout).toContain("from a sample: 0 of 1 landings at 7 days");
  expect(stdout).toContain("No landing is 30 days old yet");
});
