import { expect, test } from "vitest";
import { identifyLines } from "../../backlog/identity.ts";
import { parseTaskFile } from "../../backlog/markdown/parse.ts";
import { snapshotOf } from "../../backlog/snapshot.ts";

const TITLE = "Document the parser";
const MARKER = `#steps of docs "${TITLE}"`;
const planned = { title: TITLE, contentHash: parseTaskFile(`- [ ] ${TITLE}`).tasks[0].contentHash };
const UNFINISHED = [{ id: "docs", title: TITLE, planned }];
const LANDED = [{ ...UNFINISHED[0], landing: { commit: "abc", isTitleUnsure: false } }];
const SERVED = [...LANDED, { id: "s", title: "Step", stepOf: { id: "docs", title: TITLE } }];

function read(files, tasks) {
  const readings = files.map((text, at) => ({ ...parseTaskFile(text), file: `${at}.md`, tracked: false }));
  const get = (id) => tasks.find((task) => task.id === id);
  identifyLines(readings, { get, recent: () => tasks });
  return snapshotOf(readings, "file", () => false, get);
}

function verdictOn({ ranked: [line] }) {
  if (line.problem) return "unclear";
  return line.steps ? (line.needsBuilder ? "steps, then a builder" : "steps") : "no steps";
}

const CASES = [
  [`${TITLE} id:docs`, " ", UNFINISHED, "steps"],
  [`${TITLE} id:docs`, "x", [], "steps"],
  ["Document the praser id:docs", "x", UNFINISHED, "steps"],
  [`${TITLE} id:new`, " ", [], "steps"],
  [`${TITLE} id:new`, "x", UNFINISHED, "steps"],
  [`${TITLE} id:new\n  In German`, "x", UNFINISHED, "steps, then a builder"],
  [`${TITLE} options id:docs`, "x", [], "steps, then a builder"],
  ["Document the lexer id:docs", "x", UNFINISHED, "unclear"],
  [`${TITLE} id:new`, "x", [], "unclear"],
  [`${TITLE} id:new`, "x", LANDED, "no steps"],
  ["Translate the readme id:docs", "x", LANDED, "no steps"],
  ["Translate the readme id:docs", " ", UNFINISHED, "no steps"],
  ["Translate the readme id:docs", "x", [], "no steps"],
  ["Translate the readme id:de", " ", [], "no steps"],
];

test.each(CASES)(
  "%j, with a step [%s] that was planned for another wording or id (case %#)",
  (line, box, known, expected) => {
    const step = `  - [${box}] Step id:s\n`;
    expect(verdictOn(read([`- [ ] ${line}\n  ${MARKER}\n${step}`], known))).toBe(expected);
    expect(verdictOn(read([`- [ ] ${line}\n`, `- ${MARKER}\n${step}`], known))).toBe(expected);
  },
);

test("other work under the id of an unfinished split task is a new task", () => {
  expect(read(["- [ ] Translate the readme id:docs"], UNFINISHED).ranked[0].id).toBe("docs@2");
});

test.each([
  ["the top of the file", `  ${MARKER}`],
  ["the top of the file, with a bare marker", "  #steps"],
  ["another line", `- [ ] Other id:o\n  ${MARKER}`],
  ["another line's steps", `- [ ] Other id:o\n  #steps\n  - [ ] Own id:own\n  ${MARKER}`],
])("steps that a deleted line leaves under %s are not built", (_, above) => {
  const { byId, problems } = read([`${above}\n  - [ ] Step id:s\n`], []);
  expect([byId.has("s"), problems]).toMatchObject([false, [{ message: expect.stringContaining("has gone") }]]);
});

test("steps stay with their line when another is typed in between", () => {
  const { byId } = read([`- [ ] ${TITLE} id:docs\n- [ ] Other id:o\n  ${MARKER}\n  - [ ] Step id:s\n`], []);
  expect([byId.get("docs").steps, byId.get("o").steps]).toEqual([["s"], undefined]);
});

test.each([
  [`${TITLE} id:docs`, SERVED.slice(1), "steps"],
  ["Translate the readme id:de", SERVED, "no steps"],
  ["Translate the readme id:de", [], "steps, then a builder"],
])("finished steps under a bare marker complete only the line that they served: %s", (line, known, expected) => {
  expect(verdictOn(read([`- [ ] ${line}\n  #steps\n  - [x] Step id:s\n`], known))).toBe(expected);
});
