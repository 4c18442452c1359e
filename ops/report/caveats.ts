import { listSome, plural } from "../../common/format.ts";
import type { FlakyGate } from "../../ledger/queries/caveats.ts";
import { buildTable, type Section } from "../document/model.ts";
import { compact } from "../format/compact.ts";
import { describeAudit } from "../status/describe-event.ts";
import type { Report } from "./report.ts";

export function gatesSection({ audits, isAuditOwed, flaky }: Report): Section {
  const owed = "The closing audit of the last landings has not run yet. It runs when the night ends";
  const notes = compact(...audits.map(describeAudit), isAuditOwed && owed, ...flaky.map(describeFlakyGate));
  return { title: "Gates", notes };
}

function describeFlakyGate({ gate, cause, tasks, times }: FlakyGate): string {
  if (cause === "change") return `A change by ${listSome(tasks)} made ${gate} flaky, and did not land like that`;
  const seen = `it both failed and passed on the same tree${times > 1 ? ` ${times} times` : ""}`;
  return `${gate} is flaky${cause === "base" ? " on the branch itself" : ""}: ${seen}`;
}

export function leftOutSection({ leftOut }: Report, most: number): Section {
  const rows = leftOut.slice(0, most).map(({ path, reason, tasks: [task, ...others] }) => ({
    task,
    cells: [path, others.length > 0 ? `and ${plural(others.length, "other task")}` : "", reason],
  }));
  return {
    title: "Written, but left out",
    table: buildTable(["Path", "Others", "Why"], rows, true),
    notes: compact(leftOut.length > most && `And ${leftOut.length - most} more: nightmill report --all`),
  };
}
