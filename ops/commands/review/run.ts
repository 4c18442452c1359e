import { join } from "node:path";
import { formatLocation, plural } from "../../../common/format.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { findZoneReasons } from "../../../gates/contract/zones.ts";
import { describeCost, sumCost } from "../../../gates/review/cost.ts";
import { resolveRange } from "../../../gates/review/range.ts";
import type { Remark } from "../../../gates/review/request.ts";
import { type ReviewOutcome, reviewChange } from "../../../gates/review/review.ts";
import { withStandaloneContext } from "../../../gates/review/standalone.ts";
import { Git } from "../../../lanes/git/git.ts";
import { Objects } from "../../../lanes/git/objects.ts";
import { porcelain } from "../../../lanes/git/porcelain.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { colorize, oneLine, print, printJson } from "../../terminal/print.ts";

const TASK = {
  id: "review",
  title: "This change has no written task. Judge it by what the code sets out to do.",
  ...{ details: "", scope: [], checks: [], artifacts: [] },
};

export const run: CommandHandler = async ({ folder, args, options }) => {
  const paths = findPaths(folder);
  const config = loadConfig(paths.checkout);
  const git = new Git(await porcelain(paths.checkout).revparse("--absolute-git-dir"));
  const { name, base, commit } = await resolveRange(git, config, args[0]);
  const objects = new Objects(git);
  try {
    const changed = (await objects.changes(base, commit)).map(({ path }) => path);
    if (changed.length === 0) {
      if (options.json) printJson({ base, commit, kind: "empty", blockers: [], improvements: [], cost: sumCost([]) });
      else print(`Nothing to review: ${oneLine(name)} changes no file. Only committed work is reviewed.`);
      return 0;
    }
    if (!options.json) print(`Reviewing ${oneLine(name)}: ${plural(changed.length, "file")}, committed work only.`);
    const reasons = findZoneReasons(changed, config);
    const request = { objects, git, base, commit, task: TASK, reasons, gateEvidence: [], builtBy: [] };
    const logFolder = join(paths.logs, "own-reviews");
    return await withStandaloneContext({ config, paths, logFolder }, async (context, calls) => {
      const outcome = await reviewChange(request, context);
      const cost = sumCost(calls);
      const logs = calls.map((call) => call.log);
      if (options.json) printJson({ base, commit, blockers: [], improvements: [], ...outcome, cost, logs });
      else print(...describe(outcome), describeCost(cost), ...(logs.length > 0 ? [`Logs: ${logFolder}`] : []));
      return outcome.kind === "approved" ? 0 : 1;
    });
  } finally {
    await objects.close();
  }
};

function describe(outcome: ReviewOutcome): string[] {
  if (outcome.kind === "stopped") return ["Stopped before a verdict."];
  if ("reason" in outcome) return [`${colorize("red", "No verdict.")} ${oneLine(outcome.reason)}`];
  const { reviewer, blockers, improvements } = outcome;
  const formatList = (title: string, remarks: Remark[]): string[] =>
    remarks.length > 0
      ? ["", title, ...remarks.map((one) => `  ${oneLine(`${formatLocation(one)}: ${one.claim}`)}`)]
      : [];
  const verdict = blockers.length > 0 ? colorize("red", "Blocked") : colorize("green", "Approved");
  return [
    ...formatList("Blockers", blockers),
    ...formatList("Improvements", improvements),
    "",
    `${verdict} by ${oneLine(reviewer)}: ${plural(blockers.length, "blocker")}, ${plural(improvements.length, "improvement")}.`,
  ];
}
