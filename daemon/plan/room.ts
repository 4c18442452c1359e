// Whether the machine has room for one more run of the gates.
import { gatesMs } from "./blockers.ts";
import type { Draft } from "./draft.ts";
import type { Step } from "./step.ts";
import type { World } from "./world.ts";

/** Gates that are quicker than this are waited for, and are never in each other's way for long. */
export const SLOW_GATES_MS = 500;
/** The shortest time in which idle cores can be measured, and the longest that is spent on it. */
const SAMPLE_MIN_MS = 80;
const SAMPLE_MAX_MS = 30_000;

export const runsGates = (step: Step): boolean =>
  step.kind === "gate-stack" || (step.kind === "precheck" && !step.skipsGates);

/** Whether the machine has just had room to spare. If that is not known, it is measured. */
export function hasRoom(world: World, draft: Draft): boolean {
  const { load, now } = world;
  if (now < load.hasRoomUntil) return true;
  // Even a gate that uses every core has idle moments, so a long one, or one that was busy, is watched for longer.
  const ofGates = Number.isFinite(gatesMs(world)) ? gatesMs(world) / 25 : 0;
  const sampleMs = Math.min(SAMPLE_MAX_MS, Math.max(ofGates, SAMPLE_MIN_MS * 1.5 ** load.busySamples));
  if (!draft.has("measure-load")) draft.start({ kind: "measure-load", durationMs: sampleMs });
  return false;
}

/** With a slow run on every core, one more would only hold up the others, and need a worktree with its own `setup`. */
export function areCoresTaken(world: World, draft: Draft): boolean {
  const running = draft.steps.filter(runsGates).length;
  if (running < world.host.cores || gatesMs(world) < SLOW_GATES_MS) return false;
  // One measurement makes room for one run.
  return !hasRoom(world, draft) || draft.plan.start.some(runsGates);
}
