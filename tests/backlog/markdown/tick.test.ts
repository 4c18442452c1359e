import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { tickInPlace, tickText } from "../../../backlog/markdown/tick.ts";
import { createTaskFile, randomText, textOf } from "./helpers.ts";

test("a tick changes nothing but its box", () => {
  const file = createTaskFile();
  const texts = randomText(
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
    const old = Buffer.from(text);
    const now = readFileSync(file);
    expect(now.length).toBe(old.length);
    expect([...now].filter((byte, at) => byte !== old[at])).toEqual([120]);
    expect(now.toString()).toBe(tickText(text, task.boxAt));
    const facts = ({ id, contentHash, line, done }) => ({ id, contentHash, line, done });
    expect(parseTaskFile(now.toString()).tasks.map(facts)).toEqual(
      before.map((other) => facts({ ...other, done: other.done || other === task })),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a box with a no-break or wide space is open, and is ticked", () => {
  const file = createTaskFile("- [\u00A0] é id:a\r\n- [ ] b id:b\r\n- [\u3000] c id:c\r\n");
  tickInPlace(file, ["a", "b", "c"]);
  expect(textOf(file)).toBe("- [x] é id:a\r\n- [x] b id:b\r\n- [x] c id:c\r\n");
});

test("a tick finds its line by id, and keeps the symlink and the file mode", () => {
  const file = createTaskFile("- [ ] 新しい\r\n- [ ] a id:a\r\n- [ ] b id:b");
  symlinkSync(file, `${file}.link`);
  chmodSync(file, 0o640);
  tickInPlace(`${file}.link`, ["b", "a", "gone"]);
  expect(textOf(file)).toBe("- [ ] 新しい\r\n- [x] a id:a\r\n- [x] b id:b");
  expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
  expect(statSync(file).mode & 0o777).toBe(0o640);
});

test.each(["- [ ] a id:a\n- [x] a id:a", "- [x] a id:a\n- [ ] a id:a"])("a duplicate is never ticked: %j", (text) => {
  const file = createTaskFile(text);
  tickInPlace(file, ["a"]);
  expect(textOf(file)).toBe(text);
});
