import { expect, test } from "vitest";
import { agentWait } from "../../../daemon/host/quota.ts";
import { buildFinished, NOW, recordsOf } from "../../support/events.ts";
import { worldOf } from "../../support/world.ts";

test("one model's limit stops only its agent, also after a restart", () => {
  const outcome = { kind: "out-of-quota", reason: "Opus limit", resetsAt: NOW + 9, ofModel: true };
  const events = [buildFinished("a", { agent: "opus", outcome }), buildFinished("b"), { kind: "daemon.started" }];
  const { config, host } = worldOf({ events });
  const waits = Object.values(config.agents).map((agent) => agentWait(agent, host, NOW)?.reason);
  expect(waits).toEqual([undefined, undefined, "opus is out of quota: Opus limit"]);
});

test("a login that cannot be renewed gets the short waits, and only then needs the owner", () => {
  const refused = buildFinished("a", { outcome: { kind: "unavailable", reason: "401", mayNeedLogin: true } });
  const outageAfter = (runs) => recordsOf(Array(runs).fill(refused)).factory.outages.haiku;
  expect([1, 4, 5].map(outageAfter)).toMatchObject([
    { kind: "unavailable", until: NOW + 1000 },
    { kind: "unavailable", until: NOW + 125_000 },
    { kind: "needs-login", until: NOW + 300_000 },
  ]);
});

test("a running call counts against the day's dollars, and is not counted twice once it ends", () => {
  const call = (costUsd) => buildFinished("a", { metered: true, costUsd });
  const waitAfter = (...events) => {
    const { config, host } = worldOf({ events: [call(0), ...events] });
    return agentWait(config.agents.haiku, host, NOW)?.cause;
  };
  expect(waitAfter({ kind: "call.progressed", call: call(20) })).toBe("budget");
  expect(waitAfter({ kind: "call.progressed", call: call(15) }, call(16))).toBeUndefined();
});
