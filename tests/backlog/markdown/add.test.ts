import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { appendTask } from "../../../backlog/markdown/add.ts";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { UserError } from "../../../common/errors.ts";
import { createTaskFile, textOf } from "./helpers.ts";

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
  const file = createTaskFile(before);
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
  const file = createTaskFile(before);
  const add = () => appendTask(file, text, (id) => id === "taken");
  expect(add).toThrow(UserError);
  expect(add).toThrow(message);
  expect(textOf(file)).toBe(before);
});

test("processes that add and tick at once lose nothing", async () => {
  const file = createTaskFile();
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
