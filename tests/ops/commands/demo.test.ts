import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { PROGRAM } from "../../support/night.ts";
import { scratchFolder } from "../../support/scratch.ts";

test("the demo plays each scenario that it announces, and the command that it suggests works", async () => {
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), TMPDIR: scratchFolder() };
  const nightmill = async (...args) =>
    (await promisify(execFile)(process.execPath, [PROGRAM, ...args], { env })).stdout;
  const shown = await nightmill("demo");
  for (const scene of [
    /are scripted/,
    /quantities: landed/,
    /coupons: attempt 1 failed[\s\S]*coupons: landed/,
    /(rename|receipt): landed[\s\S]*(receipt|rename): attempt 1 failed[\s\S]*\2: landed/,
    /refunds: reviewer found 1 blocker[\s\S]*refunds: approved[\s\S]*refunds: landed/,
    /tidy: proof: It changes tested behaviour.*adds up a cart[\s\S]*tidy: attempt 1 failed[\s\S]*tidy: landed/,
    /tax: attempt 1 failed: package.json/,
    /Needs you\n.*Which tax rate/,
  ]) {
    expect(shown).toMatch(scene);
  }

  const [, home, checkout] = /NIGHTMILL_HOME=(\S+) nightmill -C (\S+)/.exec(shown);
  env.NIGHTMILL_HOME = home;
  await nightmill("-C", checkout, "retry", "tax", "--note", "20%");
  expect(await nightmill("-C", checkout, "run", "--until-idle")).toContain("tax: landed");
});
