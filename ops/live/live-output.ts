import { describeProblem } from "../../backlog/snapshot.ts";
import type { DaemonView, Observer } from "../../daemon/daemon.ts";
import { taskStatuses } from "../../daemon/plan/task-status.ts";
import type { Event } from "../../ledger/events/event.ts";
import { hasEnded } from "../../ledger/records/task-state.ts";
import { clockTime } from "../format/time.ts";
import { alertsOf, verdictAlerts } from "../status/alerts.ts";
import { describeEvent } from "../status/describe-event.ts";
import { oneLine, paint, print } from "../terminal/print.ts";

/** `show` has these; in a night's scroll they would bury the rest. */
const DETAIL = ["contract.passed", "review.skipped", "review.called", "gate.finished", "gate.reused"];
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
export const watchNight: Observer = async (daemon) => {
  const board = process.stdout.isTTY ? (await import("./lane-board.ts")).showLanes(daemon) : undefined;
  let landed = 0;
  const tell = (event: Event) => {
    const isHistory = "found" in event && event.found && event.durationMs === undefined;
    const text = DETAIL.includes(event.kind) || isHistory ? undefined : describeEvent(event);
    if (!text) return;
    landed += Number(event.kind === "task.landed");
    const line = oneLine(`${"task" in event ? `${event.task}: ` : ""}${text}`);
    const colour = COLOURS[event.kind];
    board?.hide();
    print(`${paint("dim", clockTime(event.at, true))} ${colour ? paint(colour, line) : line}`);
    board?.draw();
  };
  // A corrupt ledger is replaced before anyone can listen.
  if (!daemon.ledger.factory.run) daemon.ledger.latest("ledger.replaced", 1).forEach(tell);
  const stopListening = daemon.ledger.listen(tell);
  return () => {
    stopListening();
    board?.close();
    print(...summaryOf(daemon, landed));
  };
};

function summaryOf(daemon: DaemonView, landed: number): string[] {
  const facts = daemon.facts();
  const tasks = taskStatuses(facts, [], false);
  const held = tasks.filter(({ state }) => state === "held").length;
  const left = tasks.filter(({ state }) => state !== "held" && !hasEnded(state));
  // Each reason once, under the first task that it holds up.
  const reasons = new Map([...alertsOf(facts), ...verdictAlerts(facts)].map(({ reason }) => [reason, reason]));
  for (const { id, state, reason, until } of left) {
    if (state !== "waiting" || !reason || reasons.has(reason)) continue;
    reasons.set(reason, `${id}: ${reason}${until ? `, until ${clockTime(until)}` : ""}`);
  }
  const problems = facts.backlog.problems.map(describeProblem);
  return [
    ...[...reasons.values(), ...problems].slice(0, REASONS_SHOWN).map((reason) => `! ${oneLine(reason)}`),
    `${landed} landed, ${held} held, ${left.length} still to do. See: nightmill report`,
  ];
}
