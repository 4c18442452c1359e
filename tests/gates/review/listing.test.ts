import fc from "fast-check";
import { expect, test } from "vitest";
import { readChange } from "../../../gates/review/changed-files.ts";
import { listFile, WHOLE_FILE } from "../../../gates/review/listing.ts";
import { setUpReview } from "./scripted-reviewers.ts";

test("both versions of a file can be read back from its listing", async () => {
  const { request } = await setUpReview({ reviewers: {} });
  const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c\r\n", "@@ -1 +1 @@\n", "d"), { maxLength: 12 });
  const holds = async (...pieces) => {
    const texts = pieces.map((own) => own.join(""));
    const sides = [];
    for (const own of texts) sides.push({ mode: "100644", oid: await request.objects.write("blob", own) });
    const [before, after] = sides;
    const file = await readChange(request, { path: "a.txt", before, after }, { inBase: before });
    const rows = listFile(file, WHOLE_FILE).map(({ written }) => written);
    const read = (prefix) => rows.flatMap((row) => (prefix.test(row) ? `${row.replace(prefix, "")}\n` : [])).join("");
    expect([read(/^(-|\d+ {2})/), read(/^\d+ [ +]/)]).toEqual(texts.map((own) => own.replace(/[^\n]$/, "$&\n")));
  };
  await fc.assert(fc.asyncProperty(text, text, holds), { seed: 1, numRuns: 100 });
});
