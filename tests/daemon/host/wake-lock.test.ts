import { expect, test } from "vitest";
import { eventually, linesFor, night } from "../../support/night.ts";
import { processesWith } from "../../support/processes.ts";
import { SLOW } from "../../support/scenarios.ts";

test("the machine is kept awake while there is work, and no longer", async () => {
  const site = night({ backlog: linesFor("a"), builders: SLOW });
  for (const name of ["systemd-inhibit", "caffeinate"])
    site.setMark(`bin/${name}`, "#!/bin/sh\nwhile :; do sleep 1; done\n");
  site.env.PATH = `${site.marks}/bin:${site.env.PATH}`;
  const inhibitors = () => processesWith(`sh ${site.marks}/bin/`).length;
  await site.daemon();
  await eventually(() => inhibitors() > 0);
  site.setMark("go");
  await eventually(() => inhibitors() === 0);
  expect(site.landed()).toEqual(["a"]);
});
