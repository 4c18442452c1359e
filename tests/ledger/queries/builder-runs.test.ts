import { expect, test } from "vitest";
import { openDatabase } from "../../../ledger/database.ts";
import { at, build, failed, landed, MINUTE, writtenLedger } from "../../support/written-ledger.ts";

const START = at(4, "22:00");

/** Each step is an event, or the end of a builder's run; `crash` is a run with no end. */
function story(task, ...steps) {
  return steps.flatMap((step, index) => {
    const from = START + index * 2 * MINUTE;
    if (step.kind) return [[from, { ...step, task }]];
    return build(task, from, from + MINUTE, step === "crash" ? {} : step).slice(0, step === "crash" ? 1 : 2);
  });
}

const RUN = {};
const RETRY = { kind: "task.retried", title: "Again" };
const lands = (task, ...steps) => story(task, ...steps, RUN, landed(task, 1));

const STORIES = [
  lands("first"),
  lands("gate", RUN, failed(""), RUN, failed("")),
  ...["contract", "review"].map((stage) => lands(stage, RUN, { ...failed(""), stage })),
  lands("agent", { outcome: { kind: "failed", reason: "It hung" } }, { ...failed(""), stage: "builder" }),
  lands("outage", { outcome: { kind: "unavailable", reason: "503" } }),
  lands("quota", { outcome: { kind: "out-of-quota", reason: "429" } }),
  lands("conflict", RUN, { kind: "task.conflicted", files: ["a"], commit: "0" }),
  lands("partial", { status: "partial" }),
  lands("question", { question: "Which?" }, RETRY),
  lands("retry", RUN, failed(""), RETRY),
  lands("job", RUN, { kind: "job.finished", outcome: "passed", report: "Done" }),
  lands("reworded", RUN, { kind: "task.reworded" }),
  lands("crash", RUN, failed(""), "crash", { outcome: { kind: "stopped" } }),
  lands("twice", RUN, landed("", 1), { kind: "task.reverted", commit: "2", byHand: false }, RETRY),
  story("held", RUN, failed(""), RUN, failed("")),
  story("verified", RUN, { ...landed("", 1), kind: "task.verified" }),
  story("owners", { kind: "task.filed", origin: "owner", title: "Mine" }, landed("", 1)),
].flat();

test("every builder run is counted once, by what it was spent on, in stats and the report", async () => {
  const site = writtenLedger();
  site.write(STORIES);
  const { builderRuns } = await site.json("stats", "--since", "all");
  const runs = site.events("build.started").length;
  expect(builderRuns).toMatchObject({ runs, landings: 16, perLanding: runs / 16 });
  expect(Object.fromEntries(builderRuns.extra.map(({ cause, runs }) => [cause, runs]))).toEqual({
    ...{ gate: 3, contract: 1, review: 1, agent: 2, quota: 1, conflict: 1, partial: 1, question: 1, retry: 1 },
    ...{ job: 1, reworded: 1, interrupted: 2, "not-landed": 2, verified: 1 },
  });
  expect((await site.json("report")).builderRuns).toEqual(builderRuns);
  expect((await site.cli("stats", "--since", "all")).stdout).toMatch(
    /red gate +3 .*35 runs for 16 landings, 2.19 per landing/s,
  );
  expect((await site.cli("report")).stdout).toContain(
    "35 runs for 16 landings, 2.19 per landing (first run 16; red gate 3;",
  );
  expect((await site.json("stats", "--since", "2024-03-05")).builderRuns).toEqual({
    runs: 0,
    landings: 0,
    perLanding: null,
    extra: [],
  });

  // As in a ledger of an older format, which a reader does not migrate.
  openDatabase(site.paths.ledger).exec("DROP INDEX builder_runs").close();
  expect((await site.json("stats", "--since", "all")).builderRuns).toEqual(builderRuns);
});
