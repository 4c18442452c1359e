import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { doctor } from "../../ops/support/commands.ts";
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

test("doctor and start tell the owner of a refusal, also of one that only the daemon met", async () => {
  const site = night({ backlog: linesFor("a"), builders: SLOW });
  const inhibitWith = (script) => {
    for (const name of ["systemd-inhibit", "caffeinate"]) site.setMark(`bin/${name}`, `#!/bin/sh\n${script}\n`);
  };
  site.env.PATH = `${site.marks}/bin:${site.env.PATH}`;
  inhibitWith("");
  expect((await doctor(site, "--quick")).about("awake")).toMatch(/^ok/);

  inhibitWith("echo 'Failed to inhibit: Access denied' >&2; exit 1");
  try {
    const { code, stderr } = await site.cli("start");
    expect([code, stderr]).toEqual([0, expect.stringMatching(/cannot be kept awake: .*Access denied\n +Fix/)]);
    await eventually(() => existsSync(join(site.state, "wake-lock-refused")));
  } finally {
    await site.cli("stop", "--now");
  }
  inhibitWith("");
  expect((await doctor(site, "--quick")).about("awake")).toMatch(/^warning: The last daemon .*Access denied/);
});
