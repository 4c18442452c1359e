import { shortCommit } from "../../common/format.ts";
import { NOTHING_PROVES_IT } from "../../ledger/records/evidence.ts";
import { buildTable, type Row, type Section } from "../document/model.ts";
import { compact } from "../format/compact.ts";
import { lacksProof, type Report, type ReportedLanding } from "./report.ts";

const COLUMNS = ["Task", "Commit", "Size", "Model", "Attempts", "Evidence", "Review", "Since"];

/** What nothing proves and nobody reviewed comes first. */
export function landedSection({ landed: all, counts }: Report, most: number): Section {
  const isNotable = (one: ReportedLanding) =>
    one.reverted || one.rolledBack || one.sameVendor || one.openAgain || one.changedTests;
  const weightOf = (one: ReportedLanding) => (isNotable(one) ? 2 : Number(lacksProof(one)));
  const shown = all
    .toSorted((a, b) => weightOf(a) - weightOf(b))
    .slice(-most)
    .sort((a, b) => Number(lacksProof(b)) - Number(lacksProof(a)) || a.seq - b.seq);
  const left = counts.landed + counts.verified - shown.length;
  const hint = shown.length < all.length ? ": nightmill report --all" : "";
  const hasStandIn = all.some(({ standIn }) => standIn);
  return {
    title: "Landed",
    table: buildTable(COLUMNS, shown.map(landingRow), true),
    notes: compact(
      left > 0 && `And ${left} more${hint}`,
      hasStandIn && "nightmill.yaml names no reviewer, so another model of a built-in CLI stood in for one",
    ),
  };
}

/** That nothing proves it goes without saying. Any further doubt comes before the builder's own words. */
function describeLanding({ summary, doubts, evidence, stepOf }: ReportedLanding): string | undefined {
  const unreviewed = evidence === "unproven" ? doubts.filter((doubt) => doubt !== NOTHING_PROVES_IT) : [];
  return (
    compact(stepOf !== null && `A step of ${stepOf}.`, ...unreviewed.map((doubt) => `${doubt}.`), summary).join("\n") ||
    undefined
  );
}

function landingRow(landing: ReportedLanding): Row {
  const { task, title, commit, size, model, attempts, reviewer, verified, deployed, reverted, evidence } = landing;
  const caveats = compact(landing.standIn && "stand-in", landing.sameVendor && "same vendor").join(", ");
  const approver = reviewer === "owner" ? "you" : `${reviewer}${caveats && ` (${caveats})`}`;
  const only = size?.substance === "tests" || size?.substance === "docs" ? ` ${size.substance}` : "";
  const since = compact(
    deployed ? "deployed" : landing.rolledBack ? "rolled back" : deployed === false && "not deployed",
    reverted && `reverted${reverted === "by hand" ? " by hand" : ""}`,
    landing.openAgain && "its line is open again",
  );
  return {
    task,
    note: describeLanding(landing),
    cells: [
      title,
      verified ? "verified" : shortCommit(commit),
      verified || !size ? "" : `+${size.added} -${size.removed}${only}`,
      model ?? (landing.origin === "line" && !verified ? "script" : ""),
      attempts > 0 ? `try ${attempts}` : "",
      landing.changedTests ? "changed tests" : evidence !== "unproven" || lacksProof(landing) ? evidence : "",
      reviewer ? `review: ${approver}` : "no review",
      since.join(", "),
    ],
  };
}
