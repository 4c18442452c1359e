import { shortCommit } from "../../common/format.ts";
import type { TaskRecord } from "../../ledger/records/task.ts";
import { isBaseGated, pushIncident } from "../plan/blockers.ts";
import { candidatesAmong } from "../plan/candidates.ts";
import type { Draft } from "../plan/draft.ts";
import { taskIdOf } from "../plan/step.ts";
import type { World } from "../plan/world.ts";

/** Starts a deploy when one is due. `needsGatedBase` says that one is waiting for the head to be gated. */
export function planDeploy(unfinished: TaskRecord[], world: World, draft: Draft): { needsGatedBase: boolean } {
  const { factory } = world.records;
  const { deploys, gatedHead } = factory;
  const settings = world.config.deploy;
  if (deploys.running && !draft.has("deploy")) {
    const { commit, tasks, log } = deploys.running;
    const reason = `The deploy of ${shortCommit(commit)} was cut short, and may be half done`;
    draft.record({ kind: "deploy.finished", commit, tasks, outcome: "cut-short", reason, log });
  }
  if (!settings || deploys.running || draft.has("deploy")) return { needsGatedBase: false };

  const hasNewLandings = world.mode !== "command" && factory.lastLanding > deploys.upTo && !deploys.stopped;
  // Work that waits for a quota, the owner or the remote will not land tonight.
  const isStillWorking = () =>
    draft.steps.some(taskIdOf) ||
    draft.steps.some(({ kind }) => kind === "gate-base" || kind === "audit" || kind === "complete") ||
    (!pushIncident(factory) && candidatesAmong(unfinished, world).length > 0);
  const hasNightEnded = (world.mode === "draining" || factory.closedUntil !== undefined) && !isStillWorking();
  const isDue = hasNewLandings && (hasNightEnded || draft.isDue((deploys.startedAt ?? 0) + settings.every));
  if (!isDue && !world.isDeployRequested) return { needsGatedBase: false };
  if (!isBaseGated(factory)) return { needsGatedBase: true };
  if (gatedHead && (isDue || gatedHead === world.head)) draft.start({ kind: "deploy", commit: gatedHead });
  return { needsGatedBase: false };
}
