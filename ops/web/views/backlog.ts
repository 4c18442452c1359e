import type { BacklogSnapshot } from "../../../backlog/snapshot.ts";
import { formatLocation } from "../../../common/format.ts";
import type { Paths } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { type TaskStatus, taskStatusOf } from "../../../daemon/plan/task-status.ts";
import { hasLanded } from "../../../ledger/records/task.ts";
import type { LedgerFacts } from "../../status/facts.ts";
import { listBacklogProblems } from "../../status/status.ts";
import { type Action, listActions } from "./task.ts";

export interface BacklogView {
  file: string;
  /** The first of the open lines, in the order in which they are built. */
  lines: (TaskStatus & { location: string; priority: number; actions: Action[] })[];
  open: number;
  problems: BacklogSnapshot["problems"];
}

const LINES_MAX = 300;

export async function buildBacklogView(facts: LedgerFacts, paths: Paths): Promise<BacklogView> {
  const { backlog, records, config } = facts;
  const isDaemonUp = (await daemonPid(paths)) !== undefined;
  const open = backlog.ranked.filter(({ id }) => !hasLanded(records.task(id)));
  return {
    file: config.backlog,
    lines: open.slice(0, LINES_MAX).map(({ id, priority, ...place }) => ({
      ...taskStatusOf(id, records.task(id), facts, isDaemonUp),
      location: formatLocation(place),
      priority,
      actions: listActions(id, facts),
    })),
    open: open.length,
    problems: listBacklogProblems(facts).slice(0, LINES_MAX),
  };
}
