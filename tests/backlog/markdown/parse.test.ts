import { describe, expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { buildableTitles, parseLines } from "./helpers.ts";

const parseOne = (text, ...body) => parseLines(`- [ ] ${text}`, ...body).tasks[0];
const titles = (parsed) => parsed.tasks.map((task) => task.title);

describe("tags", () => {
  test("reads every field of a task", () => {
    const { tasks, problems } = parseLines(
      "## Checkout",
      "- [ ] Add coupon codes ⚙T3 id:coupons p:1 scope:src/{cart,pay}/**,tests/** after:a, b #verify",
      "  Some text.",
      "  - [ ] a step",
      "  check: npm test -- coupons id:5",
      "  - artifact: docs/coupons.md",
      "  ```",
      "  run: not this",
      "  ```",
      "- [X] Done",
    );
    expect(problems).toEqual([]);
    expect(tasks).toMatchObject([
      {
        id: "coupons",
        title: "Add coupon codes",
        section: "Checkout",
        line: 2,
        tier: "T3",
        priority: 1,
        after: ["a", "b"],
        scope: ["src/{cart,pay}/**", "tests/**"],
        checks: ["npm test -- coupons id:5"],
        artifacts: ["docs/coupons.md"],
        verify: true,
        details: "Some text.\n- [ ] a step\n```\nrun: not this\n```",
      },
      { title: "Done", done: true, tier: "T2", priority: 5 },
    ]);
    expect(tasks[0].run).toBeUndefined();
  });

  test.each(["⚙T1", "⚙️ T1", "[T1]", "#t1", "tier:1", "TIER:t1", "\\[T1\\]", "(tier:1)", "tier：1"])(
    "reads %s as a tier",
    (tag) => {
      expect(parseOne(`Fix it ${tag}`)).toMatchObject({ title: "Fix it", tier: "T1" });
    },
  );

  test.each([
    ["修复购物车⚙T1", { title: "修复购物车", tier: "T1" }],
    ["Docs run: npm run docs && echo a:b", { title: "Docs", run: "npm run docs && echo a:b" }],
    ["Docs run:gen docs", { title: "Docs", run: "gen docs" }],
    ["Docs id:d run: gen docs #repeatable", { run: "gen docs", repeatable: true }],
    ["Docs run: `gen the docs`", { run: "gen the docs" }],
    ["run: make docs", { title: "make docs", run: "make docs" }],
    ["Fix it check: test -f a.txt", { checks: ["test -f a.txt"] }],
    ['Fix it scope:"my docs/**",src/\\*\\*', { scope: ["my docs/**", "src/**"] }],
    ["Fix\0 \u001B[2Jit", { title: "Fix\uFFFD \uFFFD[2Jit" }],
    ["Fix it scope:!docs", { scope: ["**", "!docs"] }],
    ["Fix it <!-- p:1 --> #proposed", { title: "Fix it", priority: 5, proposed: true }],
    ["Fix it\n  after:a p:2", { after: ["a"], priority: 2, details: "" }],
    ["Fix it\ncheck: ./ok", { checks: ["./ok"] }],
    [
      "Fix it\n  Check: that it works\n  - run: it twice",
      { checks: [], details: "Check: that it works\n- run: it twice" },
    ],
  ])("reads %j", (text, expected) => {
    expect(parseOne(text)).toMatchObject(expected);
    expect(parseOne(text).problem).toBeUndefined();
  });

  test.each([
    "See https://example.com/a?id:3#t1 and #123",
    "note: x, at 10:30, in std::id::new",
    "Explain `p:1` and `` `run: x` `` in the docs",
    "Clean up after: the release",
    "Add a dry run: print the plan",
    "Fix the health check: returns 500",
    "Improve permission check: admins can delete",
    "Add npm run test:unit and [T001] [P] #docs #verified",
    "⚙️ Settings page",
  ])("leaves prose alone: %s", (title) => {
    expect(parseOne(title)).toMatchObject({ title, tier: "T2", priority: 5, after: [], checks: [] });
    expect(parseOne(title).run ?? parseOne(title).problem).toBeUndefined();
  });

  test.each([
    ["⚙T4", "not a tier"],
    ["[T1] #t3", "tier twice"],
    ["afer:x", '"after:x"'],
    ["aftre:x", '"after:x"'],
    ["depends:x", '"after:x"'],
    ["p:high", "not a priority"],
    ["p: 1", '"p:1"'],
    ["after: coupons", '"after:coupons"'],
    ["#propsed", '"#proposed"'],
    ["id:a/b", "not a usable id"],
    ["id:a..b", "not a usable id"],
    ["id:x.lock", "not a usable id"],
    ["id:CON", "not a usable id"],
    ["scope:../other", "inside the repository"],
    ["run: make id:x", "rest of its line"],
    ["run: mytool build", "command or prose"],
    ["\n  chek: npm test", '"check:"'],
    ["\n  Run: npm test", '"run:"'],
    ["\n  check:", "no command"],
    ["\n  run: a\n  run: b", "run twice"],
    ["and it\n  wraps here after:x", "first line"],
    [`\n  ${"é".repeat(33_000)}`, "64 kB"],
  ])("reports a mistyped tag and still reads the next task (%#)", (text, message) => {
    const { tasks, problems } = parseLines(`- [ ] Fix it ${text}`, "- [ ] Next");
    expect(tasks[0].problem).toContain(message);
    expect(problems).toEqual([{ line: 1, message: tasks[0].problem }]);
    expect(tasks[1].title).toBe("Next");
  });
});

describe("structure", () => {
  test.each(["\n", "\r\n", "\r"])("reads any bullet, with a byte-order mark and the line end %j", (end) => {
    const text = `\uFEFF${["* [ ] a", "+\t[ ] b", "1. [ ] c", "  - [ ] step", "2) [ ] d", "-\u00A0[ ]\u00A0e"].join(end)}`;
    const parsed = parseTaskFile(text);
    expect(titles(parsed)).toEqual(["a", "b", "c", "d", "e"]);
    expect(parsed.problems).toEqual([]);
    for (const { boxAt } of parsed.tasks) expect(text.slice(boxAt - 1, boxAt + 2)).toBe("[ ]");
  });

  test("front matter holds no tasks, and two rules around a list are not front matter", () => {
    expect(parseLines("---", "tags:", "  - [ ] a", "---", "- [ ] b")).toMatchObject({
      tasks: [{ title: "b" }],
      problems: [],
    });
    expect(titles(parseLines("---", "- [ ] a", "---", "- [ ] b"))).toEqual(["a", "b"]);
    expect(titles(parseLines("---", "Today:", "- [ ] a", "", "---"))).toEqual(["a"]);
  });

  test("an open line whose boxes are all ticked is asked about", () => {
    const parsed = parseLines(
      "- [ ] a",
      "  - [x] 1",
      "- [ ] b",
      "  - [x] 1",
      "  - [ ] 2",
      "- [ ] c #wanted",
      "  - [x] 1",
    );
    expect(buildableTitles(parsed)).toEqual(["b", "c"]);
    expect(parsed.problems).toEqual([{ line: 1, message: expect.stringContaining("Tick it") }]);
  });

  test("a task has the text of its section, without the other tasks", () => {
    const { tasks } = parseLines(
      "Intro",
      "- [ ] a",
      "# One",
      "Above",
      "- [ ] b",
      "  Own",
      "- [ ] c",
      "",
      "Below",
      "# Two",
      "- [ ] d",
    );
    expect(tasks.map(({ sectionText }) => sectionText)).toEqual([
      undefined,
      "Above\n\nBelow",
      "Above\n\nBelow",
      undefined,
    ]);
  });

  test.each(["- [ ] a\n", " 1. [x] a\n"])("more than 20,000 of %j are refused", (line) => {
    expect(() => parseTaskFile(line.repeat(20_001))).toThrow("20,000 tasks");
  });

  test("fences and comments hide boxes; plain bullets and <details> do not", () => {
    const text = "```\n- [ ] a\n```\n<!--\n- [ ] b\n\n-->\n<details>\n- [ ] c\n</details>\n\n- Group\n  - [ ] d";
    expect(parseTaskFile(text)).toMatchObject({ tasks: [{ title: "c", details: "" }, { title: "d" }], problems: [] });
  });

  test.each(["- [-] b", "- [✓] b", "-[ ] b", "- [] b", "- [ ]b", "[ ] b", "> - [ ] b", "☐ b", "- [ ] ~~b~~"])(
    "reports %j and leaves it out",
    (line) => {
      const parsed = parseLines("- [ ] a", line, "  - [ ] its step", "- [ ] c");
      expect(titles(parsed)).toEqual(["a", "c"]);
      expect(parsed.problems.map((problem) => problem.line)).toEqual([2]);
    },
  );

  test.each([
    ["- milk\n- eggs", "no boxes"],
    ["```\n- [ ] a\n```", "inside this code fence"],
    ["| task |\n|---|\n| a |", "table"],
    ["```\n- [ ] a", "never closed"],
    ["<!-- note\n- [ ] a", "never closed"],
    ["# List\n\n    - [ ] a", "Remove its indent"],
    ["## [ ] a\n\nWrite `- [ ] a`.", "inside a line"],
    ["\u001B[31m- [ ] a", "inside a line"],
    ["- [x] a\n  - [ ] b", "under a finished task"],
    ["- [ ] 待办（Todo）\n- [x] 已完成（Done）", "legend"],
    ["- [ ] a\n\ncheck: npm test", "belongs to no task"],
  ])("says what is wrong with %j", (text, message) => {
    expect(parseTaskFile(text).problems).toEqual([
      { line: expect.any(Number), message: expect.stringContaining(message) },
    ]);
  });

  test.each(["", "\uFEFF\n", "# Backlog\n\nWrite tasks below.\n<!--\n- [ ] Example\n-->\n"])("%j is empty", (text) => {
    expect(parseTaskFile(text)).toEqual({ tasks: [], problems: [] });
  });

  test("a conflict stops only the tasks inside it", () => {
    const { tasks } = parseLines(
      "- [ ] a",
      "<<<<<<< HEAD",
      "- [ ] b",
      "=======",
      "- [ ] c",
      ">>>>>>> theirs",
      "- [ ] d",
    );
    expect(tasks.map(({ problem }) => problem?.includes("conflict") ?? false)).toEqual([false, true, true, false]);
  });
});

describe("ids and content hashes", () => {
  test("moving, retagging and ticking keep the id and the content hash", () => {
    const { id, contentHash } = parseOne("Reject négative quantities", "  - [ ] step");
    expect(id).toMatch(/^reject-négative-quantities-\w{8}$/);
    const later = parseLines("# New", "- [ ] First", "* [x] Reject  ne\u0301gative quantities ⚙T1 p:0", "\t- [x] step");
    expect(later.tasks[1]).toMatchObject({ id, contentHash });
  });

  test.each(["b id:a", "a id:a scope:src", "a id:a #verify", "a id:a\n  more", "a id:a\n  check: x"])(
    "%j changes the content hash",
    (text) => {
      expect(parseOne(text).contentHash).not.toBe(parseOne("a id:a").contentHash);
    },
  );

  test("the values never change, because ledgers and commits store them", () => {
    expect(parseOne("Add the coupons scope:src", "  check: npm test")).toMatchObject({
      id: "add-coupons-2ylcffwn",
      contentHash: "6u9ao7gc",
    });
  });

  test("titles with the same slug have different ids", () => {
    expect(
      new Set(["Support C", "Support C++", "Support C#", "🎉", "🐛"].map((title) => parseOne(title).id)).size,
    ).toBe(5);
  });

  test.each([
    ["- [ ] a\n- [ ] A", [false, true]],
    ["- [x] a\n- [ ] a", [false, true]],
    ["- [ ] a\n- [x] a", [true, false]],
    ["- [ ] a id:k\n- [ ] b id:K", [false, true]],
    ["- [x] a\n- [x] a", [false, false]],
    ["- [x] a\n- [ ] a id:again", [false, false]],
  ])("duplicates in %j get distinct ids, and an open one is stopped", (text, stopped) => {
    const { tasks } = parseTaskFile(text);
    expect(tasks.map(({ problem }) => problem !== undefined)).toEqual(stopped);
    expect(tasks[0].id).not.toBe(tasks[1].id);
  });
});

describe("very large input", () => {
  test.each([12, 5000])("a list %i deep hides nothing after it", (depth) => {
    expect(buildableTitles(parseLines(`${"- ".repeat(depth)}deep`, "- [ ] a"))).toEqual(["a"]);
  });

  test("a line of millions of spaces hides nothing after it", () => {
    expect(buildableTitles(parseLines("日", `-${" ".repeat(15e6)}x`, "- [ ] a"))).toEqual(["a"]);
  });

  test("blank lines after a task do not count towards its size", () => {
    expect(buildableTitles(parseLines("- [ ] a", "\n".repeat(70_000), "- [ ] b"))).toEqual(["a", "b"]);
  });

  test("problems past a thousand are counted", () => {
    const { problems } = parseTaskFile("- [?] a\n".repeat(1500));
    expect(problems).toHaveLength(1001);
    expect(problems.at(-1)).toEqual({ line: 1001, message: expect.stringContaining("500") });
  });
});
