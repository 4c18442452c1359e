import { describe, expect, test } from "vitest";
import { mergeWithBranch } from "../../backlog/branch-merge.ts";
import { identifyLines } from "../../backlog/identity.ts";
import { PLAIN } from "../../backlog/markdown/dialect.ts";
import { MarkdownFormat } from "../../backlog/markdown/format.ts";

const format = new MarkdownFormat(PLAIN);

/** What becomes of the open line `now`, once `before` has landed. If `isStale`, it replaces `before` in an unpulled copy. */
function fateOf(before, now, { isStale = false, landing = {} } = {}) {
  const [{ id, title }] = format.parse(`- [ ] ${before}`).tasks;
  const landed = { id, title, landing: { commit: "abc1234", isTitleUnsure: false, ...landing } };
  const branch = isStale ? { base: `- [ ] ${before}`, head: `- [x] ${before}` } : { base: "", head: "" };
  const reading = mergeWithBranch(`- [ ] ${now}`, branch, format);
  identifyLines([reading], { get: (asked) => (asked === id ? landed : undefined), recent: () => [landed] });
  const [line] = reading.tasks;
  if (line.problem) return "unclear";
  return line.done || line.id === id ? "landed" : "new";
}

describe("a line after a task has landed", () => {
  test.each([
    // The landed line, the line now, and what it is: written over a stale copy of the first, and otherwise.
    ["Raise all prcies by ten percent", "Raise all prices by ten percent", "landed", "unclear"],
    ["Raise prices", "Raise the prices.", "landed", "unclear"],
    ["Refactr", "Refactor", "landed", "unclear"],
    ["Исправить корзнну", "Исправить корзину", "landed", "unclear"],
    ["Fix the header", "Fix the reader", "unclear", "unclear"],
    ["Acomodate guests", "Accommodate guests", "unclear", "new"],
    ["Add coupons", "Add coupons to the cart", "unclear", "new"],
    ["Raise all prices by ten percent", "Increase all prices by ten percent", "unclear", "new"],
    ["添加登录测试", "添加登出测试", "unclear", "new"],
    ["Support the `-v` flag", "Support the `-V` flag", "unclear", "unclear"],
    ["Test offset 1 id:x", "Test offset -1 id:x", "unclear", "unclear"],
    ["Handle the - argument id:x", "Handle the -- argument id:x", "unclear", "unclear"],
    ["Document parseArgs id:x", "Document `parseArgs` id:x", "landed", "landed"],
    ["Add a test for A", "Add a test for B", "new", "new"],
    ["Give plan A a page", "Give plan B a page", "new", "new"],
    ["Add a test for login", "Add a test for logout", "new", "new"],
    ["Upgrade the images to Node 20", "Upgrade the images to Node 22", "new", "new"],
    ["Raise all prcies id:x", "Raise all prices id:x", "landed", "landed"],
    ["Add coupons id:x", "Add coupons to the cart id:x", "unclear", "unclear"],
    ["Add coupon codes id:x", "Add discount codes id:x", "unclear", "new"],
    ["Add a test for A id:x", "Add a test for B id:x", "new", "new"],
    ["Add a search box id:US-001", "Export orders as CSV id:US-001", "new", "new"],
    ["Update the dependencies id:x", "Update the dependencies id:y", "new", "new"],
  ])("%j, then %j", (before, now, ifStale, otherwise) => {
    expect([fateOf(before, now, { isStale: true }), fateOf(before, now)]).toEqual([ifStale, otherwise]);
  });

  test("the same title with other details is not taken for what another clone landed", () => {
    const [{ contentHash }] = format.parse("- [ ] Set up\n  For search").tasks;
    expect(fateOf("Set up", "Set up\n  For search", { landing: { contentHash } })).toBe("landed");
    expect(fateOf("Set up", "Set up\n  For billing", { landing: { contentHash } })).toBe("unclear");
  });

  test("a commit with only a subject counts if that is the title, and is asked about if not", () => {
    const landing = { isTitleUnsure: true };
    expect(fateOf("Add a very long… id:x", "Add a very long title of many more words id:x", { landing })).toBe(
      "landed",
    );
    expect(fateOf("Merge pull request id:x", "Add coupons id:x", { landing })).toBe("unclear");
  });
});
