import { describeProblem } from "../../backlog/snapshot.ts";
import type { DaemonView, Observer } from "../../daemon/daemon.ts";
import { taskStatuses } from "../../daemon/plan/task-status.ts";
import type { Event } from "../../ledger/events/event.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";
import { formatClockTime } from "../format/time.ts";
import { listAlerts, listVerdictAlerts } from "../status/alerts.ts";
import { describeEvent } from "../status/describe-event.ts";
import { colorize, oneLine, print } from "../terminal/print.ts";

/** Only `show` prints these; in the live output they would bury the rest. */
const HIDDEN_EVENTS = [
  "contract.passed",
  "review.skipped",
  "review.called",
  "gate.finished",
  "gate.reused",
  "review.started",
  "work.kept",
];
const REASONS_SHOWN = 5;
const COLOURS: Partial<Record<Event["kind"], "green" | "red" | "yellow">> = {
  "task.landed": "green",
  "task.verified": "green",
  "task.failed": "yellow",
  "task.held": "red",
  "trouble.began": "red",
  "base.red": "red",
};

/** A line for each thing that happens and, on a terminal, the lanes below them. */
export const printLiveOutput: Observer = async (daemon) => {
  const board = process.stdout.isTTY ? (await import("./lane-board.ts")).showLanes(daemon) : undefined;
  let landed = 0;
  const printEvent = (event: Event) => {
    const isHistory = "found" in event && event.found && event.durationMs === undefined;
    const text = HIDDEN_EVENTS.includes(event.kind) || isHistory ? undefined : describeEvent(event);
    if (!text) return;
    landed += Number(event.kind === "task.landed");
    const line = oneLine(`${"task" in event ? `${event.task}: ` : ""}${text}`);
    const colour = COLOURS[event.kind];
    board?.hide();
    print(`${colorize("dim", formatClockTime(event.at, true))} ${colour ? colorize(colour, line) : line}`);
    board?.draw();
  };
  // A corrupt ledger is replaced before listeners are attached, so that event is read back.
  if (!daemon.ledger.factory.run) daemon.ledger.latest("ledger.replaced", 1).forEach(printEvent);
  const stopListening = daemon.ledger.listen(printEvent);
  return () => {
    stopListening();
    board?.close();
    print(...renderSummary(daemon, landed));
  };
};

function renderSummary(daemon: DaemonView, landed: number): string[] {
  const facts = daemon.facts();
  const tasks = taskStatuses(facts, [], false);
  const held = tasks.filter(({ state }) => state === "held").length;
  const left = tasks.filter(({ state }) => state !== "held" && !hasEnded(state));
  // Each reason once, under the first task that it holds up.
  const reasons = new Map([...listAlerts(facts), ...listVerdictAlerts(facts)].map(({ reason }) => [reason, reason]));
  for (const { id, state, reason, until } of left) {
    if (state !== "waiting" || !reason || reasons.has(reason)) continue;
    reasons.set(reason, `${id}: ${reason}${until ? `, until ${formatClockTime(until)}` : ""}`);
  }
  const problems = facts.backlog.problems.map(describeProblem);
  return [
    ...[...reasons.values(), ...problems].slice(0, REASONS_SHOWN).map((reason) => `! ${oneLine(reason)}`),
    `${landed} landed, ${held} held, ${left.length} still to do. See: nightmill report`,
  ];
}
