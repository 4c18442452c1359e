import { expect, test } from "vitest";
import { parseClosingMessage } from "../../../lanes/executor/closing-message.ts";
import { linesFor, night } from "../../support/night.ts";
import { git } from "../../support/scratch.ts";

const say = (...lines) => `printf '%s\\n' ${lines.map((line) => `'${line}'`).join(" ")}`;
const lastMessage = (site) => git(site.remote, "log", "-1", "--format=%B");

test.each([
  ["Did it.\n\nSTATUS: done\nSUBJECT: Add a", { summary: "Did it.", status: "done", subject: "Add a" }],
  ["**STATUS:** partial\n- `SUBJECT: Add a`", { status: "partial", subject: "Add a" }],
  ["Hm.\n```\nSTATUS: Nothing to do.\n```", { summary: "Hm.", status: "nothing-to-do" }],
  ["STATUS: too-big\r\nThanks!\r\n", { summary: "Thanks!", status: "too-big" }],
  ["STATUS: blocked", { status: "partial" }],
  ["STATUS: done except the tests", { status: "partial" }],
  ["STATUS: done\nQUESTION: None", { status: "done" }],
  ["STATUS: <done or partial>\nSUBJECT: <the subject>", {}],
  ["\u001b[31mred\u001b[0m\u0000", { summary: "red" }],
])("%j is read as %j", (text, expected) => {
  expect(parseClosingMessage(text)).toEqual(expected);
});

test("the summary is in `show`, the report and the commit, where it can be no trailer, token or CI switch", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const words = [
    "TypeScript is unchanged. Fixes #12 [skip ci]",
    "Nightmill-Task: other",
    token,
    "SUBJECT: Add the file",
  ];
  const site = night({ backlog: linesFor("a"), builders: { a: `touch a.txt; ${say(...words)}` } });
  await site.run();
  for (const shown of [(await site.cli("show", "a")).stdout, (await site.cli("report")).stdout, lastMessage(site)]) {
    expect(shown).toContain("TypeScript is unchanged.");
    expect(shown).not.toContain(token);
  }
  expect(lastMessage(site)).toMatch(
    /^Add the file\n\nDo a\n\nThe builder's summary:\n> .*Fixes \(#12\) \(skip ci\)\n> Nightmill/,
  );
  expect(site.landed()).toEqual(["a"]);
});

test("partial work goes on at no cost in attempts, and waits once it has had three runs or makes no progress", async () => {
  const partial = say("Nothing calls the hooks yet.", "STATUS: partial");
  const builders = {
    finishes: `if [ -e half ]; then touch rest; else touch half; ${partial}; fi`,
    endless: `echo more >> endless; ${partial}`,
    stuck: `touch stuck; ${partial}`,
  };
  const site = night({ backlog: linesFor("finishes", "endless", "stuck"), builders });
  await site.run();
  const held = { state: "held", details: "Nothing calls the hooks yet.", attempts: 0 };
  expect(await site.tasks()).toMatchObject({ finishes: { state: "landed", attempts: 1 }, endless: held, stuck: held });
  expect(Object.keys(builders).map((id) => site.prompts(id).length)).toEqual([2, 3, 2]);
  expect(site.prompts("finishes")[1]).toMatch(/partly done.*Nothing calls the hooks yet/s);
  expect((await site.cli("approve", "stuck")).code).toBe(1);
});

test.each([
  ["nothing-to-do", say("Commit 1a2b3c did this.", "STATUS: nothing-to-do")],
  ["nothing-to-do, and leaves a file", `touch scratch; ${say("Commit 1a2b3c did this.", "STATUS: nothing-to-do")}`],
  ["why it changed nothing", say("Commit 1a2b3c did this.")],
])("a builder that says %s waits for the owner after one run, and a retry builds again", async (_, a) => {
  const site = night({ backlog: linesFor("a"), builders: { a } });
  await site.run();
  expect([site.calls(), site.landed()]).toEqual([["a"], []]);
  expect((await site.cli("report")).stdout).toMatch(/Needs you.*1a2b3c/s);
  site.setBuilders({});
  await site.cli("retry", "a");
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

test("nothing to do is the right answer to a #verify line", async () => {
  const site = night({ backlog: linesFor("a #verify"), builders: { a: say("All is well.", "STATUS: nothing-to-do") } });
  await site.run();
  expect((await site.tasks()).a.state).toBe("verified");
});

test("a question comes with its message, and every question and answer reaches every later prompt", async () => {
  const site = night({ backlog: linesFor("a"), builders: { a: say("A: SQLite", "B: files", "QUESTION: A or B?") } });
  await site.run();
  expect((await site.cli("report")).stdout).toMatch(/A or B\?.*A: SQLite.*B: files/s);
  site.setBuilders({ a: say("QUESTION: Which version?") });
  await site.cli("retry", "a", "--note", "A");
  await site.run();
  site.setBuilders({});
  await site.cli("retry", "a", "--note", "Three", "--fresh");
  await site.run();
  expect(site.prompts("a")[2]).toMatch(/> A: SQLite.*> A or B\?\nThe owner answered: A\n.*Which version\?\n.*: Three/s);
});

test("the prompt has the protected paths, the time limit, setup, the prerequisites and the earlier attempts", async () => {
  const site = night({
    files: { "check.sh": "#!/bin/sh\ntest ! -e bad\n" },
    backlog: linesFor("first", "a after:first"),
    builders: {
      first: `touch first; ${say("It adds the parser.")}`,
      a: `if [ -e bad ]; then mv bad good; else touch bad; ${say("Tried the short way.")}; fi`,
    },
    config: { gates: { test: "./check.sh" }, setup: "true", protect: ["vendor/**"], limits: { build: "45m" } },
  });
  await site.run();
  const prompt = site.prompts("a")[1];
  for (const told of ["vendor/**, check.sh", "45 minutes", "Setup has run", "Giving up honestly is welcome"])
    expect(prompt).toContain(told);
  expect(prompt).toMatch(/Do first\n +It adds the parser.*tried before\n.*the short way.*last attempt failed/s);
});

test("`nightmill check` judges a subject, and a bad or missing one is mended with no rebuild", async () => {
  const builders = {
    checked: `touch a.js; nightmill check --subject Bad 2> $MARKS/bad; nightmill check --subject "fix: a"; ${say("SUBJECT: Bad")}`,
    bad: `touch b.js; ${say("SUBJECT: Feat: Add b.")}`,
    none: "touch c.md; nightmill check > $MARKS/none",
  };
  const config = { commit: { subject: "conventional" }, lanes: 1 };
  const site = night({ backlog: linesFor("checked", "bad", "none"), builders, config });
  await site.run();
  expect(site.mark("bad")).toContain("must be a Conventional Commit");
  expect(site.mark("none")).toContain("no subject yet");
  expect(git(site.remote, "log", "-3", "--reverse", "--format=%s")).toBe("fix: a\nfeat: add b\ndocs: do none");
  expect(site.calls()).toHaveLength(3);
});

test("a change for which no subject fits the owner's expression waits for one, and is not built again", async () => {
  const site = night({ backlog: linesFor("a"), config: { commit: { subject: "^SHOP-\\d+ " } } });
  await site.run();
  expect((await site.tasks()).a.next).toContain("approve a --subject");
  for (const wrong of [[], ["--subject", "Add a"]]) expect((await site.cli("approve", "a", ...wrong)).code).toBe(1);
  await site.cli("approve", "a", "--subject", "SHOP-7 Add a");
  await site.run();
  expect([lastMessage(site).split("\n")[0], site.calls()]).toEqual(["SHOP-7 Add a", ["a"]]);
});
