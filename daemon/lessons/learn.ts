import type { Checkout } from "../../lanes/git/checkout.ts";
import type { Event } from "../../ledger/events/event.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { ParkingLot } from "../tasks/parking-lot.ts";
import { appendLesson } from "./lessons-file.ts";

const RECURS_ON_TASKS = 3;

export interface LearningNeeds {
  ledger: Ledger;
  checkout: Checkout;
  parkingLot: ParkingLot;
}

interface Lesson {
  task: string;
  topic: string;
  text: string;
  origin?: string;
  /** A task to propose, which would remove the cause. */
  proposal?: string;
}

/** What an event teaches: a repair that has landed, or something that keeps going wrong. */
export function lessonFrom(ledger: Ledger, event: Event): Lesson | undefined {
  const recurs = (events: { task: string }[]) => new Set(events.map(({ task }) => task)).size >= RECURS_ON_TASKS;
  if (event.kind === "task.landed") {
    const { lesson, lastFailure, title, origin } = ledger.task(event.task) ?? {};
    const topic = lastFailure?.topic ?? (origin === "repair" ? "red base" : undefined);
    return lesson && topic ? { task: event.task, topic, text: lesson, origin: title } : undefined;
  }
  // A red gate is ordinary. The same contract violation or infrastructure error on several tasks is not.
  if (event.kind === "task.failed" && event.stage === "contract") {
    const { task, topic, reason } = event;
    if (!recurs(ledger.latest("task.failed", 100).filter((other) => other.reason === reason))) return undefined;
    const proposal = `Find out why builders keep running into this: ${reason}`;
    return { task, topic, text: `Several tasks were refused for this: ${reason}`, proposal };
  }
  if (event.kind !== "task.faulted") return undefined;
  const withoutLog = ({ reason }: { reason: string }) => reason.replace(/ \(log: .*/s, "");
  const error = withoutLog(event);
  if (!recurs(ledger.latest("task.faulted", 100).filter((other) => withoutLog(other) === error))) return undefined;
  const proposal = `Fix the cause of this recurring error: ${error}`;
  return { task: event.task, topic: "fault", origin: "the machine", text: `An error recurs: ${error}`, proposal };
}

export async function writeLesson({ ledger, checkout, parkingLot }: LearningNeeds, lesson: Lesson): Promise<void> {
  const { task, topic, proposal } = lesson;
  const text = appendLesson(checkout, lesson);
  if (text === undefined) return;
  ledger.append({ kind: "lesson.written", task, topic, text });
  if (proposal) await parkingLot.park(task, { text: proposal, origin: "a recurring failure" });
}
