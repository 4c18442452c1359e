import { expect, test } from "vitest";
import { night } from "../../support/night.ts";
import { writeFiles } from "../../support/scratch.ts";

test("a repair that lands leaves a line, which reaches related tasks only, beside the owner's own", async () => {
  const site = night({
    backlog:
      "- [ ] Add coupon codes id:a\n- [ ] Expire coupons id:b after:a\n- [ ] Resize logos id:c after:a\n- [ ] Never id:d\n  check: false\n",
    builders: {
      a: "[ -f bad ] && mv bad good && echo 'LESSON: Round after a percentage.' || touch bad",
      d: "touch d; echo 'LESSON: Unproved.'",
    },
    config: { gates: { test: "test ! -f bad" } },
  });
  writeFiles(site.checkout, {
    "LESSONS.md": `- Write British English.\n${"- Coupon filler that goes on for a while. (from: x)\n".repeat(200)}`,
  });
  await site.run();
  expect(site.read("LESSONS.md")).toMatch(/\n- Round after a percentage. \(from: Add coupon codes\)\n$/);
  const [related, unrelated] = [site.prompts("b")[0], site.prompts("c")[0]];
  expect(related).toContain("Round after a percentage");
  expect(related.length - unrelated.length).toBeLessThan(2000);
  expect(unrelated).toMatch(/Lessons from earlier tasks\n- Write British English.\n\n/);
});
