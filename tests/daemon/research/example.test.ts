import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { hasSandbox } from "../../lanes/sandbox/available.ts";

const EXAMPLE = fileURLToPath(new URL("../../../examples/research/play.mjs", import.meta.url));

test.skipIf(!hasSandbox)("the example takes data with known truth through every outcome", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [EXAMPLE]);
  const found = [...stdout.matchAll(/, found (.+)/g)].map(([, outcome]) => outcome);
  expect(found).toEqual(["SUPPORTED", "KILL", "NULL", "INCONCLUSIVE", "suspected bug", "SUPPORTED"]);
  expect(stdout.match(/^- \[ \] .* #proposed$/gm).sort()).toEqual([
    expect.stringContaining("Find the cause of a degenerate result from research/search/"),
    expect.stringContaining("Make sure that the data for the research question reminder is being collected"),
    expect.stringMatching(/Reopen the research question reminder at n = \d{3} /),
  ]);
});
