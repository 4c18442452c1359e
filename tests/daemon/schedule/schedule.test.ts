import { expect, onTestFinished, test } from "vitest";
import { cronFiring, windowAt } from "../../../daemon/schedule/cron.ts";
import { linesFor, night } from "../../support/night.ts";

test("work waits for the scheduled hours, and begins when the daemon is started inside them", async () => {
  const inHours = (hours) => `0 ${new Date(Date.now() + hours * 3_600_000).getUTCHours()} * * *`;
  const site = night({
    backlog: linesFor("a"),
    env: { TZ: "UTC" },
    config: { schedule: { start: inHours(3), stop: inHours(6) } },
  });
  expect(await site.run()).toContain("Outside the scheduled hours");
  expect(site.calls()).toEqual([]);
  site.setConfig({ schedule: { start: inHours(-3), stop: inHours(6) } });
  await site.run();
  expect(site.landed()).toEqual(["a"]);
});

test("the hours hold across daylight saving, and on days off", () => {
  const zone = process.env.TZ;
  process.env.TZ = "Europe/Berlin";
  onTestFinished(() => (zone ? Object.assign(process.env, { TZ: zone }) : delete process.env.TZ) && undefined);
  const at = Date.parse;
  const nightly = { start: "0 22 * * *", stop: "0 7 * * *" };
  expect(windowAt(nightly, at("2027-03-27T23:00+01:00"))).toEqual({
    isOpen: true,
    changesAt: at("2027-03-28T07:00+02:00"),
  });
  expect(windowAt(nightly, at("2027-10-31T02:30+01:00"))).toEqual({
    isOpen: true,
    changesAt: at("2027-10-31T07:00+01:00"),
  });
  // 02:30 does not exist on the first of these nights, and comes twice on the second.
  expect(cronFiring("30 2 * * *", at("2027-03-28T01:00+01:00"), 1)).toBe(at("2027-03-28T03:30+02:00"));
  expect(cronFiring("30 2 * * *", at("2027-10-31T02:45+02:00"), 1)).toBe(at("2027-11-01T02:30+01:00"));
  const weekdays = { ...nightly, start: "0 22 * * 1-5" };
  expect(windowAt(weekdays, at("2027-01-02T23:00+01:00"))).toEqual({
    isOpen: false,
    changesAt: at("2027-01-04T22:00+01:00"),
  });
});
