import { plural } from "../../common/format.ts";
import type { Event } from "../../ledger/events/event.ts";

export function describeSplitEvent(event: Event): string | undefined {
  switch (event.kind) {
    case "split.started":
      return `planning in lane ${event.lane} with ${event.agent}`;
    case "split.finished":
      if (event.steps) return `split into ${plural(event.steps.length, "step")}`;
      return event.refusal && `the plan was refused: ${event.refusal.reason}`;
    case "split.written":
      return `its steps are in ${event.file}`;
    case "split.approved":
      return "you approved its plan";
    case "split.completed":
      return "its steps have all landed, so its own checks run";
    default:
      return undefined;
  }
}
