import { formatLocation, plural } from "../../../common/format.ts";
import type { CallMade } from "../../../daemon/split/command-call.ts";
import type { ProposedPlan } from "../../../daemon/split/propose.ts";
import type { Triage } from "../../../daemon/split/triage.ts";
import { formatRunCost } from "../../format/figures.ts";
import { colorize, oneLine } from "../../terminal/print.ts";
import { table } from "../../terminal/table.ts";

const VERDICTS: Record<Triage["findings"][number]["verdict"], { says: string; next: string }> = {
  unclear: { says: "is unclear", next: "Answer that in an indented line under it" },
  "too-big": { says: "is too big for one commit", next: "Add #plan to have it split" },
  done: { says: "may be done already", next: "Tick it, or add #verify" },
};

const describeCalls = (calls: CallMade[]): string[] =>
  calls.map(({ agent, usage }) => colorize("dim", oneLine(`${agent}: ${formatRunCost(usage)}`)));

export function describeProposedPlan({ name, file, tasks, listed, calls }: ProposedPlan): string[] {
  const leftOut = listed.map((title) => oneLine(`In the backlog already: ${title}`));
  if (!file) return [...leftOut, "The planner found nothing to add.", ...describeCalls(calls)];
  const rows = tasks.flatMap(({ id, title, after, checks }) => [
    [id, `${title}${after.length > 0 ? ` [after:${after}]` : ""}`],
    ...checks.map((check) => ["", `check: ${check}`]),
  ]);
  return [
    ...table(rows.map((row) => row.map(oneLine))),
    ...leftOut,
    "",
    oneLine(`Added ${plural(tasks.length, "proposed line")} to ${file}, where you can edit or delete them.`),
    oneLine(`To have them all built: nightmill approve ${name}`),
    ...describeCalls(calls),
  ];
}

export function describeTriage({ read, findings, calls }: Triage): string[] {
  return [
    ...findings.flatMap(({ verdict, title, reason, ...place }) => [
      colorize("bold", oneLine(`${formatLocation(place)}: ${title}`)),
      `  ${oneLine(`It ${VERDICTS[verdict].says}: ${reason}`)}`,
      `  → ${VERDICTS[verdict].next}`,
    ]),
    `${plural(read, "line")} read, ${plural(findings.length, "finding")}. Nothing was changed.`,
    ...describeCalls(calls),
  ];
}
