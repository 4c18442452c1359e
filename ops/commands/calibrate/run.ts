import { join, resolve } from "node:path";
import { didYouMean, Failure, UserError } from "../../../common/errors.ts";
import { plural } from "../../../common/format.ts";
import { packageFile } from "../../../common/package-files.ts";
import { type Agent, CONFIG_FILE, type Config } from "../../../config/config.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { type Calibration, calibrate } from "../../../gates/review/calibration/calibration.ts";
import { withStagedCases } from "../../../gates/review/calibration/repository.ts";
import { type CalibrationCase, loadCalibrationSet } from "../../../gates/review/calibration/set.ts";
import type { CalibrationPlan } from "../../../gates/review/calibration/trial.ts";
import { describeCost, sumCost } from "../../../gates/review/cost.ts";
import { withStandaloneContext } from "../../../gates/review/standalone.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { oneLine, print, printJson } from "../../terminal/print.ts";
import { prompt } from "../../terminal/prompt.ts";
import { describeCalibration } from "./describe.ts";

export interface Options extends Partial<Record<"repeats" | "finders" | "skeptics", string | number>> {
  yes?: boolean;
  set?: string;
  reviewer?: string;
  judge?: string;
}

export const run: CommandHandler<Options> = async ({ folder, options }) => {
  const paths = findPaths(folder);
  const config = loadConfig(paths.checkout);
  const plan = buildPlan(options, config);
  const cases = loadCalibrationSet(options.set ? resolve(folder, options.set) : packageFile("examples/calibration"));
  printProgress(describePlan(plan, cases));
  if (!options.yes) await confirm();

  const logFolder = join(paths.logs, "calibrations");
  const { finders, skeptics } = plan;
  const sized = { ...config, review: { ...config.review, finders, skeptics } };
  return withStandaloneContext({ config: sized, paths, logFolder }, (context, calls) =>
    withStagedCases(cases, async (staged) => {
      const results: Calibration[] = [];
      for (const reviewer of plan.reviewers) {
        const onTrial = (name: string, repeat: number): void =>
          printProgress(`${reviewer.name}: ${name}, repeat ${repeat}`);
        const result = await calibrate(reviewer, { staged, plan, context }, onTrial);
        results.push(result);
        if (!options.json) print(...describeCalibration(result));
      }
      const judge = plan.judge.name;
      const cost = sumCost(calls);
      if (options.json) printJson({ judge, labels: "model-labelled", ...countCases(cases), reviewers: results, cost });
      else print("", `Matches are model-labelled, by ${oneLine(judge)}.`, describeCost(cost), `Logs: ${logFolder}`);
      return results.every(({ repeats }) => repeats > 0) && !context.signal?.aborted ? 0 : 1;
    }),
  );
};

const printProgress = (line: string): void => void process.stderr.write(`${oneLine(line)}\n`);

function buildPlan(options: Options, config: Config): CalibrationPlan {
  const agent = (flag: string, name: string): Agent => {
    const known = Object.keys(config.agents);
    const found = config.agents[name];
    if (found) return found;
    throw new UserError(`${flag} ${name} is not an agent.${didYouMean(name, known) || ` Use: ${known.join(", ")}.`}`);
  };
  const count = (flag: "repeats" | "finders" | "skeptics", least: number, most: number): number => {
    const value = String(options[flag] ?? 3);
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value);
    throw new UserError(`--${flag} is "${value}". Give a whole number from ${least} to ${most}.`);
  };
  const names = options.reviewer ? [options.reviewer] : [...new Set(config.review.reviewers)];
  if (names.length === 0) {
    throw new UserError(`There is no reviewer to measure. Give --reviewer, or set review.reviewers in ${CONFIG_FILE}.`);
  }
  return {
    reviewers: names.map((name) => agent("--reviewer", name)),
    judge: agent("--judge", options.judge ?? config.review.shadow?.reviewer ?? config.tiers.T3[0]?.name ?? ""),
    repeats: count("repeats", 1, 20),
    finders: count("finders", 1, 16),
    skeptics: count("skeptics", 0, 9),
  };
}

function countCases(cases: CalibrationCase[]): Record<"cases" | "defects" | "falseClaims", number> {
  const defects = cases.flatMap((one) => one.defects);
  const falseClaims = cases.flatMap((one) => one.falseClaims);
  return { cases: cases.length, defects: defects.length, falseClaims: falseClaims.length };
}

function describePlan(
  { reviewers, judge, repeats, finders, skeptics }: CalibrationPlan,
  cases: CalibrationCase[],
): string {
  const { defects, falseClaims } = countCases(cases);
  const callsPerReview = finders + Number(finders > 1) + skeptics;
  const calls = reviewers.length * repeats * cases.length * (2 * callsPerReview + 1);
  return `Calibrating ${reviewers.map(({ name }) => name).join(", ")} on ${plural(defects, "defect")} and ${plural(falseClaims, "false claim")}, with ${plural(repeats, "repeat")}, up to ${plural(finders, "finder")} and ${plural(skeptics, "skeptic")}, and ${judge.name} as the judge. That is about ${calls} model calls, whose cost is unknown beforehand and not limited by the budget.`;
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new UserError("Nothing was spent: there is no terminal to ask on. To go ahead, add --yes.");
  const answer = (await prompt("Go ahead? [y/N] ")) ?? "";
  if (!/^y(es)?$/i.test(answer)) throw new Failure("Not confirmed, so nothing was spent.");
}
