import { describe, expect, test } from "vitest";
import { hasSandbox } from "../../lanes/sandbox/available.ts";
import { eventually, linesFor, night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";
import { analyse, preregister, study } from "./study.ts";

const peek = (who) => `echo ${who}: $(cat $DATA/outcome.json 2>/dev/null || echo hidden) >> $MARKS/seen`;
const once = (mark, first, then) => `if [ -e $MARKS/${mark} ]; then\n${then}\nelse touch $MARKS/${mark}; ${first}; fi`;

describe.skipIf(!hasSandbox)("in the sandbox", () => {
  test("only the jobs of a hashed preregistration read the data, and each is counted", async () => {
    const site = study({
      backlog: `${linesFor("other after:q.analyse-1")}- [ ] A script id:script after:other\n  run: ${peek("script")}\n`,
      config: { setup: peek("setup"), gates: { test: peek("gate") } },
      builders: {
        other: `${peek("other")}; touch other.txt`,
        "q.preregister": `${peek("preregister")}\n${once("one", `nightmill job "sh -c '${peek("early-job").replace("$(", "\\$(")}'"`, preregister())}`,
        "q.analyse-1": `${peek("analyse")}\n${once("two", "nightmill job 'cat $NIGHTMILL_DATA/outcome.json; cp $NIGHTMILL_DATA/outcome.json .'", analyse())}`,
      },
    });
    await site.run();
    const seen = [...new Set(site.mark("seen").trim().split("\n"))].sort();
    const readers = ["analyse", "early-job", "gate", "other", "preregister", "script", "setup"];
    expect(seen).toEqual(readers.map((who) => `${who}: hidden`));
    expect(site.prompts("q.analyse-1")[1]).toContain("1.0625");
    expect(site.filesOnBranch()).not.toContain("outcome.json");
    expect(await site.question()).toMatchObject({
      class: "SUPPORTED",
      result: { run: 2 },
      runs: [
        { task: "q.analyse-1", outcome: "failed", measurement: { estimate: 1.0625 } },
        { task: "q.measure-1", outcome: "passed" },
      ],
    });
  });

  test("a run that a kill cuts short is counted, and not repeated unasked", async () => {
    const script = once("began", "sleep 600", 'cat "$NIGHTMILL_DATA/outcome.json"');
    const site = study();
    site.setBuilders({ "q.preregister": preregister(), "*": analyse(script.replaceAll("$MARKS", site.marks)) });
    const daemon = site.spawn("run");
    await eventually(() => site.hasMark("began"));
    expect((await site.question()).runs).toMatchObject([{ outcome: "running" }]);
    daemon.child.kill("SIGKILL");
    await daemon.ended;
    await site.run();
    expect(await site.question()).toMatchObject({ stage: "held", next: "nightmill retry q.measure-1" });
    await site.cli("retry", "q.measure-1");
    await site.run();
    expect((await site.question()).runs).toMatchObject([{ outcome: "cut-short" }, { outcome: "passed" }]);
  });

  test.each([
    ["is tracked", { files: { "data/a.csv": "1" } }, "which git tracks"],
    ["is copied into worktrees", { config: { copy: ["data/a.csv"] } }, "`copy` puts data/a.csv"],
    ["is missing", { config: { research: { data: ["dta"] } } }, "does not exist"],
  ])("the daemon does not start if the data %s", async (_, { files, config }, message) => {
    const site = study({ files, config: { research: { data: ["data"] }, ...config } });
    writeFiles(site.checkout, { "data/a.csv": "1" });
    expect(await site.cli("run", "--until-idle")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(site.calls()).toEqual([]);
  });
});

test("with no sandbox, questions are held while the backlog goes on, and research.data is refused", async () => {
  const site = night({ backlog: linesFor("a"), files: { "RESEARCH.md": "- [ ] Does it help? id:q\n" } });
  await site.run();
  expect(site.calls()).toEqual(["a"]);
  expect(await site.json("verdict", "q")).toMatchObject({ stage: "held", reason: expect.stringContaining("sandbox") });
  site.setConfig({ research: { data: ["data"] } });
  expect((await site.cli("run")).stderr).toMatch(/nightmill.yaml:\d+: research.data cannot be hidden/);
});
