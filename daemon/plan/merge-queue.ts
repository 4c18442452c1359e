import { parallelRunsMax } from "../../gates/land/batch-size.ts";
import type { Candidate } from "../../gates/land/candidate.ts";
import type { StackEntry } from "../../gates/land/stack.ts";
import { type Mark, nextMoves, usefulLength } from "../../gates/land/strategy.ts";
import { hasBuilder, type TaskRecord } from "../../ledger/records/task.ts";
import { gatesMs, isBaseGated, mayReportTests, needsComparing, pushIncident } from "./blockers.ts";
import { candidatesAmong } from "./candidates.ts";
import type { Draft } from "./draft.ts";
import { hasRoom, runsGates, SLOW_GATES_MS } from "./room.ts";
import { changesStack, type Step } from "./step.ts";
import { repairWait } from "./turns.ts";
import type { World } from "./world.ts";

/** Stacking may take this long, plus the time of one gate run. Any longer would cost more than the run that it saves. */
const STACKING_MS = 400;

/** Plans the merge queue's next moves: stack, gate, bisect, land or reject. */
export function planMergeQueue(unfinished: TaskRecord[], world: World, draft: Draft): void {
  const { stack, head } = world;
  if (!draft.steps.some(runsGates)) draft.stop((step) => step.kind === "measure-load");
  if (!head || draft.steps.some(changesStack)) return;
  const candidates = candidatesAmong(unfinished, world).filter(({ id }) => !draft.isBusy(id));
  const keys = new Set(candidates.map(({ key }) => key));
  const firstStale = stack.entries.findIndex(({ candidate }) => stack.base !== head || !keys.has(candidate.key));
  const entries = firstStale < 0 ? stack.entries : stack.entries.slice(0, firstStale);
  draft.stop((step) => step.kind === "gate-stack" && !entries.includes(step.entry));

  const mayPush = (pushIncident(world.records.factory)?.retryAt ?? 0) <= world.now && !awaitsBaseTests(entries, world);
  const endStep = firstStale < 0 ? planRuns(entries, mayPush, world, draft) : undefined;
  if (endStep) {
    draft.start(endStep);
    return;
  }
  const marks = marksOf(entries, draft);
  // What is green is pushed first.
  const length = marks.includes("green") && mayPush ? 0 : usefulLength(marks, world.batchSize);
  const unstacked = length > entries.length ? unstackedOf(candidates, entries, world) : [];
  if (firstStale < 0 && unstacked.length === 0) return;
  const limitMs = STACKING_MS + gatesMs(world);
  draft.start({ kind: "restack", base: head, keep: entries.length, candidates: unstacked, length, limitMs });
}

/** A batch is compared with the base by test before it lands. */
function awaitsBaseTests(entries: readonly StackEntry[], world: World): boolean {
  const { records } = world;
  if (isBaseGated(records.factory) || !mayReportTests(world)) return false;
  return entries.some(({ candidate }) => needsComparing(records.task(candidate.id)));
}

function marksOf(entries: readonly StackEntry[], draft: Draft): Mark[] {
  const running = new Set(draft.stepsOf("gate-stack").map(({ entry }) => entry));
  return entries.map((entry) => entry.result?.kind ?? (running.has(entry) ? "running" : "unknown"));
}

function unstackedOf(queued: Candidate[], entries: readonly StackEntry[], world: World): Candidate[] {
  const { stack, records } = world;
  const candidates = queued.filter(({ id }) => !repairWait(records.task(id), world));
  // The server may object to any one commit of a push that it refused, so each of those is pushed by itself.
  const goesAlone = ({ id }: Candidate) => Object.hasOwn(records.factory.refused, id);
  const first = entries[0]?.candidate ?? candidates[0];
  if (first && goesAlone(first)) return entries.length === 0 ? [first] : [];
  const stacked = new Set(entries.map(({ candidate }) => candidate.key));
  const isDeferred = (key: string) =>
    stack.deferred.has(key) && entries.some((entry) => entry === stack.deferred.get(key));
  return candidates.filter((one) => !stacked.has(one.key) && !isDeferred(one.key) && !goesAlone(one));
}

/** Starts and stops gate runs. Returns the step that takes entries off the stack, if one is due. */
function planRuns(entries: readonly StackEntry[], mayPush: boolean, world: World, draft: Draft): Step | undefined {
  const { stack, records } = world;
  for (const entry of entries) if (entry.isFreeToGate) draft.start({ kind: "gate-stack", entry, isBisection: true });
  const marks = marksOf(entries, draft);
  const moves = nextMoves(marks, world.batchSize);
  const obsolete = moves.obsolete.map((at) => entries[at]);
  draft.stop((step) => step.kind === "gate-stack" && obsolete.includes(step.entry));
  const next = moves.gate && entries[moves.gate.at];
  const running = marks.filter((mark) => mark === "running").length - obsolete.length;
  if (moves.gate && next && (running === 0 || maySpeculate(running, world, draft)))
    draft.start({ kind: "gate-stack", entry: next, isBisection: moves.gate.isBisection });

  const green = entries.slice(0, (moves.land ?? -1) + 1);
  const tip = green.at(-1);
  if (tip) return mayPush ? { kind: "land", entry: tip, tasks: green.map(({ candidate }) => candidate.id) } : undefined;
  const [first] = entries;
  if (!moves.reject || !first || stack.base !== records.factory.head) return undefined;
  if (hasBuilder(first.candidate) && !isBaseGated(records.factory)) return undefined;
  return { kind: "reject", id: first.candidate.id, entry: first, base: stack.base };
}

/** A run beside another may be thrown away, so it starts only on a machine that has just had room to spare. */
function maySpeculate(running: number, world: World, draft: Draft): boolean {
  return running < parallelRunsMax(world.host.lanes) && gatesMs(world) >= SLOW_GATES_MS && hasRoom(world, draft);
}
