import type { Places } from "../../../config/places.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { type Standing, standingOf } from "../../../daemon/plan/standing.ts";
import type { Wanted } from "../../../daemon/wanted/wanted.ts";
import { hasLanded } from "../../../ledger/task-record.ts";
import type { LedgerFacts } from "../../facts.ts";
import { problemsOf } from "../../status.ts";
import { type Action, actionsFor } from "./task.ts";

export interface BacklogView {
  file: string;
  /** The first of the open lines, in the order in which they are built. */
  lines: (Standing & { place: string; priority: number; actions: Action[] })[];
  open: number;
  problems: Wanted["problems"];
}

const LINES_MAX = 300;

export async function backlogView(facts: LedgerFacts, places: Places): Promise<BacklogView> {
  const { wanted, records, config } = facts;
  const isDaemonUp = (await daemonPid(places)) !== undefined;
  const open = wanted.ranked.filter(({ id }) => !hasLanded(records.task(id)));
  return {
    file: config.backlog,
    lines: open.slice(0, LINES_MAX).map(({ id, file, line, priority }) => ({
      ...standingOf(id, records.task(id), facts, isDaemonUp),
      place: `${file}:${line}`,
      priority,
      actions: actionsFor(id, facts),
    })),
    open: open.length,
    problems: problemsOf(facts).slice(0, LINES_MAX),
  };
}
