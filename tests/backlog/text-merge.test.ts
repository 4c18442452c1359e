import { expect, test } from "vitest";
import { PLAIN } from "../../backlog/markdown/dialect.ts";
import { MarkdownFormat } from "../../backlog/markdown/format.ts";
import { mergeByTask } from "../../backlog/text-merge.ts";

/** `a` is an open task, `+a` a ticked one, and `>a` an indented line. */
const textOf = (list) =>
  list
    .split(", ")
    .filter(Boolean)
    .map(
      (line) =>
        `${line
          .replace(/^(?![+>])/, "- [ ] ")
          .replace(/^\+/, "- [x] ")
          .replace(/^>/, "  ")}\n`,
    )
    .join("");
const merge = (base, own, theirs) => mergeByTask({ base, own, theirs }, new MarkdownFormat(PLAIN));

test.each([
  ["a line added below a tick", "a", "a, b", "+a", "+a, b"],
  ["lines added by both", "a", "a, b", "a, c", "a, c, b"],
  ["the same line added by both", "a", "a, +b, d", "a, b, c", "a, +b, c, d"],
  ["details stay with their line", "a", "a, >note", "a, c", "a, >note, c"],
  ["alike details of two new lines", "a", "a, b, >note", "a, c, >note", "a, c, >note, b, >note"],
  ["a correction of a ticked line", "Raise prcies", "Raise prices", "+Raise prcies", "+Raise prices"],
  ["a tick of a corrected line", "Raise prcies", "+Raise prcies", "Raise prices", "+Raise prices"],
  ["edits to neighbours", "a, b", "a p:1, b", "a, b p:2", "a p:1, b p:2"],
  ["a tag and details for one task", "a", "a p:1", "a, >note", "a p:1, >note"],
  ["a moved line that was ticked", "a, b, c", "c, a, b", "a, b, +c", "+c, a, b"],
  ["removals beside ticks", "a, b, c", "+b, c", "+a, +c", "+c"],
  ["an edit of a removed line", "a, b", "a p:1, b", "b", "a p:1, b"],
  ["an untick", "+a", "a", "+a, b", "a, b"],
  ["a new list under the old ids", "Search id:1", "Export id:1", "+Search id:1", "Export id:1"],
  ["a file that both created", "", "a", "b", "b, a"],
])("%s", (_, base, own, theirs, merged) => {
  expect(merge(textOf(base), textOf(own), textOf(theirs))).toEqual({ text: textOf(merged), hasConflicts: false });
});

test.each([
  ["two edits of one line of details", "a, >old", "a, >mine", "a, >yours"],
  ["overlapping edits of details", "a, >one, >two", "a, >mine, >too", "a, >yours, >two"],
  ["one id for two new tasks", "", "Search id:x", "Export id:x"],
  ["one title for two new tasks", "", "Add tests, >of the parser", "Add tests, >of the CLI"],
])("%s is left to git", (_, ...copies) => {
  expect(merge(...copies.map(textOf))).toBeUndefined();
});

test.each([
  ["two edits of one line", "a", "a p:1", "a p:2"],
  ["the owner's rewording of a line that has been built", "Add coupons", "Add coupons to the cart", "+Add coupons"],
  ["a colleague's rewording of a line that has been built", "Add coupons", "+Add coupons", "Add coupons to the cart"],
])("%s is marked by itself, and its neighbours are merged", (_, base, own, theirs) => {
  const marked = `<<<<<<< yours\n${textOf(own)}=======\n${textOf(theirs)}>>>>>>> the branch\n`;
  const copies = [`${base}, x`, `${own}, x, y`, `${theirs}, +x, z`].map(textOf);
  expect(merge(...copies)).toEqual({ text: marked + textOf("+x, z, y"), hasConflicts: true });
});

test("the owner's line endings and byte-order mark are kept", () => {
  expect(merge("- [ ] a\n", "\ufeff- [ ] a\r\n- [ ] b", "- [x] a\n").text).toBe("\ufeff- [x] a\r\n- [ ] b\r\n");
});

test("lines added by both are merged in a format where each task waits for the one above", () => {
  const markdown = new MarkdownFormat(PLAIN);
  const chained = {
    markDone: (text, id) => markdown.markDone(text, id),
    parse(text) {
      const { tasks } = markdown.parse(text);
      return { tasks: tasks.map((task, at) => ({ ...task, after: at > 0 ? [tasks[at - 1].id] : [] })), problems: [] };
    },
  };
  const texts = { base: textOf("a"), own: textOf("a, b"), theirs: textOf("+a, c") };
  expect(mergeByTask(texts, chained).text).toBe(textOf("+a, c, b"));
});
