import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { at, quickTask, writtenLedger } from "../../support/written-ledger.ts";

const MARKUP = "<img src=x> **bold** [a](b) | https://example.com `code`";

test("escapes untrusted text for a terminal, Markdown and CSV", async () => {
  const site = writtenLedger();
  site.write([
    ...quickTask("a", at(4, "22:00"), { title: `\u001b]0;title\u0007\u001b[2J${MARKUP}\nnext\u202e`, model: "=1+1" }),
    [at(4, "23:00"), { kind: "lesson.written", task: "a", topic: "test", text: '@SUM(1);=2, "x"' }],
  ]);
  expect((await site.cli("report")).stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  const html = new MarkdownIt({ html: true, linkify: true }).render((await site.cli("report", "--markdown")).stdout);
  expect(html).toContain(`<td>${MARKUP.replace("<", "&lt;").replace(">", "&gt;")} next</td>`);

  const csv = (await site.cli("stats", "--csv", "--since", "all")).stdout.split("\n");
  expect(csv).toContain(`"rot","'=1+1","reverted.of",1`);
  expect(csv).toContain(`"lessons","'@SUM(1);=2, ""x""","since",0`);
  expect(csv).toContain(`"builders","T1 =1+1","usdPerLanded",""`);
});
