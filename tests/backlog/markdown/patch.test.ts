import { execFile } from "node:child_process";
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { appendTask } from "../../../backlog/markdown/add.ts";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { appendProposal } from "../../../backlog/markdown/proposal.ts";
import { tickedText, tickInPlace } from "../../../backlog/markdown/tick.ts";
import { UserError } from "../../../common/errors.ts";
import { scratchFolder } from "../../support/scratch.ts";

function queueFile(text) {
  const file = join(scratchFolder(), "BACKLOG.md");
  if (text !== undefined) writeFileSync(file, text);
  return file;
}
const textOf = (file) => readFileSync(file, "utf8");
const soup = (...pieces) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 6 }, fc.string({ unit: "binary", maxLength: 2 })),
      {
        maxLength: 30,
        size: "max",
      },
    )
    .map((parts) => parts.join(""));

test("a tick changes nothing but its box", () => {
  const file = queueFile();
  const texts = soup(
    "\n- [ ] ",
    "\r\n* [ ] ",
    "\r1. [x] ",
    "\n  - [ ] ",
    "\n```\n",
    "<!--",
    "-->",
    "\n# ",
    "é🎉",
    "a",
    " id:k ",
  );
  const property = fc.property(fc.constantFrom("", "\uFEFF"), texts, fc.nat(), (mark, rest, pick) => {
    const text = `${mark}- [ ] first ${rest}`;
    const before = parseTaskFile(text).tasks;
    const open = before.filter(({ done, problem }) => !done && !problem);
    fc.pre(open.length > 0);
    const task = open[pick % open.length];
    writeFileSync(file, text);
    tickInPlace(file, [task.id]);
    const [old, now] = [Buffer.from(text), readFileSync(file)];
    expect(now.length).toBe(old.length);
    expect([...now].filter((byte, at) => byte !== old[at])).toEqual([120]);
    expect(now.toString()).toBe(tickedText(text, task.boxAt));
    const facts = ({ id, contentHash, line, done }) => ({ id, contentHash, line, done });
    expect(parseTaskFile(now.toString()).tasks.map(facts)).toEqual(
      before.map((other) => facts({ ...other, done: other.done || other === task })),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a tick finds its line by id, and keeps the link and the mode", () => {
  const file = queueFile("- [ ] 新しい\r\n- [ ] a id:a\r\n- [ ] b id:b");
  symlinkSync(file, `${file}.link`);
  chmodSync(file, 0o640);
  tickInPlace(`${file}.link`, ["b", "a", "gone"]);
  expect(textOf(file)).toBe("- [ ] 新しい\r\n- [x] a id:a\r\n- [x] b id:b");
  expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
  expect(statSync(file).mode & 0o777).toBe(0o640);
});

test.each(["- [ ] a id:a\n- [x] a id:a", "- [x] a id:a\n- [ ] a id:a"])("a repeat is never ticked: %j", (text) => {
  const file = queueFile(text);
  tickInPlace(file, ["a"]);
  expect(textOf(file)).toBe(text);
});

test.each([
  [undefined, "Add the coupons ⚙T1", "- [ ] Add the coupons ⚙T1 id:add-coupons\n"],
  ["# List\r\nText", "* [ ] Fix\nmore\ncheck: x", "\r\n- [ ] Fix id:fix\r\n  more\r\n  check: x\r\n"],
  ["- [x] Old id:taken-2\n", "Taken", "- [ ] Taken id:taken-3\n"],
  ["", "Docs run: make docs", "- [ ] Docs id:docs run: make docs\n"],
  ["", "Mine id:own", "- [ ] Mine id:own\n"],
  ["## Someday\n### Big\n", "Now", "\n## Added\n\n- [ ] Now id:now\n"],
  ["# Mine #skip\r\n", "Now", "\r\n# Added\r\n\r\n- [ ] Now id:now\r\n"],
  ["", "Con", "- [ ] Con id:con-2\n"],
])("adds to %j: %j", (before, text, added) => {
  const file = queueFile(before);
  const task = appendTask(file, text, (id) => id === "taken");
  expect(textOf(file)).toBe((before ?? "") + added);
  expect(task).toEqual(parseTaskFile(textOf(file)).tasks.at(-1));
});

test.each([
  ["```\n", "Fine", /BACKLOG.md:1: .*never closed/],
  ["- [x] a id:a\n", "Again id:a", /repeats the id/],
  ["", "Again id:taken", /already in use/],
  ["", "Fix p:high", /not a priority/],
  ["", "Fix #skip", /#skip/],
  ["", " ", /no title/],
  ["", "- [x] Done", /box/],
  ["", "- [ ] a\n- [ ] b", /several tasks/],
  ["", "Fix\n<!-- open", /never closed/],
])("refuses to add to %j: %j", (before, text, message) => {
  const file = queueFile(before);
  const add = () => appendTask(file, text, (id) => id === "taken");
  expect(add).toThrow(UserError);
  expect(add).toThrow(message);
  expect(textOf(file)).toBe(before);
});

test("processes that add and tick at once lose nothing", async () => {
  const file = queueFile();
  const script = `
    import { appendTask } from ${JSON.stringify(new URL("../../../backlog/markdown/add.ts", import.meta.url))};
    import { tickInPlace } from ${JSON.stringify(new URL("../../../backlog/markdown/tick.ts", import.meta.url))};
    for (let n = 0; n < 30; n++) tickInPlace(process.argv[1], [appendTask(process.argv[1], "Same\\n" + process.pid, () => false).id]);`;
  const writer = () =>
    promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script, file]);
  await Promise.all([writer(), writer(), writer()]);
  expect(textOf(file).match(/^- \[x\] Same id:same(-\d+)?$/gm)).toHaveLength(90);
  expect(new Set(textOf(file).match(/id:\S+/g)).size).toBe(90);
  expect(existsSync(`${file}.lock`)).toBe(false);
});

test("a proposal is written once, with its origin", () => {
  const file = queueFile("- [x] Known already\n");
  const proposal = { text: "Note: cart.ts:12\nleaks", origin: "the review of coupons" };
  expect(appendProposal(file, proposal)).toMatchObject({ proposed: true, line: 2 });
  expect(appendProposal(file, proposal)).toBeUndefined();
  expect(appendProposal(file, { text: "known  already", origin: "x" })).toBeUndefined();
  expect(textOf(file)).toBe(
    "- [x] Known already\n- [ ] Note: `cart.ts:12` leaks #proposed\n  > From the review of coupons\n",
  );
});

test("a proposal smuggles nothing in", () => {
  const file = queueFile();
  const words = soup(
    ...[
      " ",
      " ",
      " ",
      "\n",
      "\r",
      "\u2028",
      "`",
      "``",
      '"',
      "\\",
      "<!--",
      "-->",
      "<!",
      "-",
      "```",
      "~~",
      "(",
      ")",
      ",",
    ],
    ...[
      "run:",
      "check:",
      " make x",
      "artifact:a",
      "id:x",
      "p:0",
      "p:",
      "after:y",
      "afer:",
      "scope:",
      "⚙",
      "T1",
      "[T3]",
    ],
    ...["(blocked by x)", "depends on T1", "(after T2)", "#skip", "TBD"],
    ...["#verify", "#repeatable", "- [ ] ", "<<<<<<< ", "run：", "word ".repeat(38)],
  );
  const property = fc.property(words, words, (text, origin) => {
    writeFileSync(file, "- [ ] before\n");
    fc.pre(appendProposal(file, { text, origin }) !== undefined);
    const written = textOf(file);
    expect(written).not.toContain("<!--");
    expect(written).toMatch(/^- \[ \] before\n- \[ \] .* #proposed\n( {2}> .*\n)+$/);
    const { tasks, problems } = parseTaskFile(`${written}- [ ] after\n`);
    expect(problems).toEqual([]);
    expect(tasks).toHaveLength(3);
    expect(tasks[1]).toMatchObject({ proposed: true, verify: false, repeatable: false, tier: "T2", priority: 5 });
    const { after, scope, checks, artifacts, run, id } = tasks[1];
    expect([after, scope, checks, artifacts, run]).toEqual([[], [], [], [], undefined]);
    expect(id).toMatch(/-\w{8}$/);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
