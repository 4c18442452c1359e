import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { linesFor, night } from "../support/night.ts";
import { writeFiles } from "../support/scratch.ts";
import { at, MINUTE, quickTask, writtenLedger } from "./written-ledger.ts";

const MARKUP = "<img src=x> **bold** [a](b) | https://example.com `code`";

test("text stays text on a terminal, in Markdown and in a spreadsheet", async () => {
  const site = writtenLedger();
  site.write([
    ...quickTask("a", at(4, "22:00"), { title: `\u001b]0;title\u0007\u001b[2J${MARKUP}\nnext\u202e`, model: "=1+1" }),
    [at(4, "23:00"), { kind: "lesson.written", task: "a", topic: "test", text: '@SUM(1);=2, "x"' }],
  ]);
  expect((await site.cli("report")).stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const html = new MarkdownIt({ html: true, linkify: true }).render((await site.cli("report", "--markdown")).stdout);
  expect(html).toContain(`<td>${MARKUP.replace("<", "&lt;").replace(">", "&gt;")} next</td>`);

  const csv = (await site.cli("stats", "--csv", "--since", "all")).stdout.split("\n");
  expect(csv).toContain(`"rot","'=1+1","reverted.of",1`);
  expect(csv).toContain(`"lessons","'@SUM(1);=2, ""x""","since",0`);
  expect(csv).toContain(`"builders","T1 =1+1","usdPerLanded",""`);
});

test("a long night fits a screen, and keeps the landings that call for a look", async () => {
  const site = writtenLedger();
  const tasks = Array.from({ length: 60 }, (_, n) => quickTask(`t${n}`, at(4, "22:00") + n * 2 * MINUTE));
  site.write([...tasks.flat(), [at(5, "06:00"), { kind: "task.reverted", task: "t0", commit: "2", byHand: true }]]);
  site.setBacklog(linesFor(...Array.from({ length: 30 }, (_, n) => `later${n}`)));
  const { stdout } = await site.cli("report");
  expect(stdout.split("\n").length).toBeLessThan(32);
  expect(stdout).toMatch(/Do t0 .*reverted by hand/);
  expect(stdout).toContain("And 45 more: nightmill report --all");
  expect((await site.cli("report", "--all")).stdout.match(/Do t\d+/g)).toHaveLength(60);
});

test("before the first night, both say so, and two formats at once are refused", async () => {
  const site = night();
  expect((await site.cli("report")).stdout).toContain("No night has run here yet");
  expect((await site.cli("stats")).stdout).toContain("0 landings");
  expect(await site.cli("stats", "--csv", "--json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Give one"),
  });
});

test("after a real night: a line that is open again, a problem line, and a rating", async () => {
  const site = night({ backlog: linesFor("a", "b") });
  await site.run();
  site.setBacklog(`${linesFor("a")}- [x] Do b id:b\n${linesFor("c after:nothing")}`);
  const { stdout } = await site.cli("report");
  expect(stdout).toMatch(/Do a .*its line is open again/);
  expect(stdout).toMatch(/"after:nothing" names no task.*\n.*Edit BACKLOG.md:3/);
  expect((await site.cli("rate", "b", "yes")).code).toBe(0);
  expect((await site.cli("rate", "a", "maybe")).code).toBe(2);
  expect((await site.cli("rate")).code).toBe(2);
  expect((await site.json("stats")).substance).toMatchObject([{ landings: 2, worthIt: { count: 1, of: 1 } }]);
});

test("a question that awaits its verdict needs you, and shows what the verdict rests on", async () => {
  const site = writtenLedger({ config: { sandbox: {}, research: { data: ["data"] } } });
  writeFiles(site.checkout, { "RESEARCH.md": "- [ ] Does the banner sell? id:banner\n" });
  const rule = {
    hypothesis: "It sells more",
    metric: "orders",
    direction: "increase",
    smallest_effect: 2,
    alpha: 0.05,
    power: 0.8,
    checks: {},
  };
  const measurement = { estimate: 0.5, se: 0.25, n: 400, checks: {} };
  const run = (number) => ({
    number,
    task: "banner.measure-1",
    command: "measure",
    commit: "1",
    startedAt: 1,
    outcome: "passed",
    measurement,
  });
  const result = { class: "KILL", explanation: "Too small", interval: { low: 0.01, high: 0.99, level: 0.95 } };
  const events = [
    { kind: "research.registered", rule, hash: "abc", commit: "1" },
    ...[1, 2].map((number) => ({ kind: "research.run", run: run(number) })),
    { kind: "research.classified", round: 1, run: 2, result },
  ];
  site.write([[at(4, "22:00"), ...events.map((event) => ({ ...event, question: "banner" }))]]);
  const { stdout } = await site.cli("report");
  expect(stdout).toMatch(
    /Needs you\n {2}Does the banner sell\?.* KILL, awaits your verdict\n.*nightmill verdict banner confirm/,
  );
  for (const fact of [
    /Hypothesis +It sells more/,
    /increase of at least 2/,
    /Data read +2 times/,
    /estimate 0.5.*0.01.*0.99/,
  ])
    expect(stdout).toMatch(fact);
});
