import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseTaskFile } from "../../../backlog/markdown/parse.ts";
import { appendProposal } from "../../../backlog/markdown/proposal.ts";
import { createTaskFile, randomText, textOf } from "./helpers.ts";

test("a proposal is written once, with its origin", () => {
  const file = createTaskFile("- [x] Known already\n");
  const proposal = { text: "Note: cart.ts:12\nleaks", origin: "the review of coupons" };
  expect(appendProposal(file, proposal)).toMatchObject({ proposed: true, line: 2 });
  expect(appendProposal(file, proposal)).toBeUndefined();
  expect(appendProposal(file, { text: "known  already", origin: "x" })).toBeUndefined();
  expect(textOf(file)).toBe(
    "- [x] Known already\n- [ ] Note: `cart.ts:12` leaks #proposed\n  > From the review of coupons\n",
  );
});

test("a proposal's text cannot add tags, commands or other tasks", () => {
  const file = createTaskFile();
  const words = randomText(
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
