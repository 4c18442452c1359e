import { shortCommit } from "../../common/format.ts";
import type { Event } from "../events/event.ts";
import { isCheck } from "../events/factory.ts";
import type { FactoryRecord } from "./factory.ts";

type Change = Partial<FactoryRecord>;

const NO_RACES: FactoryRecord["races"] = { isOn: false, lost: 0, reported: 0 };

/** The part of the factory's record that is about the branch, its gates and pushes to it. */
export function foldBranch(factory: FactoryRecord, event: Event): Change | undefined {
  const { races, refused, redBase } = factory;
  const noteOnGate = (gate: string, note: FactoryRecord["gates"][string]): Change =>
    isCheck(gate) ? {} : { gates: { ...factory.gates, [gate]: { ...factory.gates[gate], ...note } } };
  switch (event.kind) {
    case "head.moved": {
      const { branch, defaultBranch = factory.defaultBranch } = event;
      const moved = { branch, defaultBranch, head: event.commit, headMovedAt: event.at };
      if (!event.from) return { ...moved, races: { ...races, isOn: false, lost: races.lost + Number(races.isOn) } };
      const deploys = { good: event.from, ...factory.deploys };
      return { ...moved, gatedHead: event.commit, redBase: undefined, races: NO_RACES, deploys };
    }
    case "base.green":
      return event.commit === factory.head ? { gatedHead: event.commit, redBase: undefined } : undefined;
    case "base.red": {
      if (event.commit !== factory.head) return undefined;
      const { commit, gate, reason, evidence, at } = event;
      const earlier = redBase?.commit === commit ? redBase : undefined;
      const hasPassedBefore = factory.gatedHead === commit || earlier?.hasPassedBefore === true;
      const repair = redBase?.repair ?? `repair-${shortCommit(commit)}`;
      const strikes = (earlier?.strikes ?? 0) + 1;
      return {
        ...noteOnGate(gate, { redAt: at }),
        gatedHead: factory.gatedHead === commit ? undefined : factory.gatedHead,
        redBase: { commit, gate, reason, evidence, checkedAt: at, strikes, hasPassedBefore, repair },
      };
    }
    case "gate.started":
      return event.purpose === "landing" && !races.isOn ? { races: { ...races, isOn: true } } : undefined;
    case "gate.finished": {
      const { gate, purpose, outcome } = event;
      if (purpose === "proof" || (outcome !== "passed" && outcome !== "failed")) return undefined;
      // A change may be what keeps the gate from reporting, so only a green base can show that it does not.
      const isSilent = outcome === "passed" && purpose === "base";
      const reportsTests = event.tests ? true : isSilent ? undefined : factory.gates[gate]?.reportsTests;
      if (outcome === "failed")
        return { ...noteOnGate(gate, { failedAt: event.at, reportsTests }), races: { ...races, isOn: false } };
      return {
        ...noteOnGate(gate, { durationMs: event.durationMs - (event.setupMs ?? 0), reportsTests }),
        hasReused: factory.hasReused || (event.reused === true && purpose !== "audit"),
      };
    }
    case "gate.reused":
      return event.partial ? { hasReused: true } : undefined;
    case "gate.flaky":
      return event.cause === "change" ? undefined : noteOnGate(event.gate, { flakyAt: event.at });
    case "work.rewritten":
      return noteOnGate(event.gate, { rewrites: true });
    case "audit.finished": {
      const cacheGeneration = factory.cacheGeneration + Number(event.outcome === "failed");
      return { auditedUpTo: event.upTo, hasReused: factory.lastLanding > event.upTo, cacheGeneration };
    }
    case "push.failed": {
      if (!event.refused) return { refused: {} };
      const refusal = { at: event.at, lastLanding: factory.lastLanding, wasAlone: event.refused.length === 1 };
      return { refused: { ...refused, ...Object.fromEntries(event.refused.map((task) => [task, refusal])) } };
    }
    case "task.held":
    case "task.landed":
    case "task.cancelled":
    case "build.started": {
      const { [event.task]: was, ...others } = refused;
      return was === undefined ? undefined : { refused: others };
    }
    case "trouble.began":
    case "trouble.persists":
      return event.cause === "busy-branch" ? { races: { ...races, reported: races.lost } } : undefined;
    case "daemon.started":
      return { races: NO_RACES };
    case "factory.resumed":
      return { races: NO_RACES, refused: {} };
    default:
      return undefined;
  }
}
