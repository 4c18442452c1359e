import { expect, test } from "vitest";
import { linesFor, night } from "../support/night.ts";

test("lands", async () => {
  const site = night({
    backlog: linesFor("a", "b", "c after:a"),
    tracked: true,
    config: { sandbox: { writable: ["$MARKS"] } },
  });
  console.log(await site.run());
  expect(site.landed().sort()).toEqual(["a", "b", "c"]);
  console.log(
    (await site.cli("status")).output,
    (await site.cli("show", "a")).output,
    (await site.cli("backlog")).output,
    site.onBranch("BACKLOG.md"),
  );
});
