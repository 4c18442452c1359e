import { messageOf } from "../../../common/errors.ts";
import { plural } from "../../../common/format.ts";
import type { Config } from "../../../config/config.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths, type Paths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { blockingProblem, type CheckResult, describeCheckResults, warning } from "../../health/check-result.ts";
import { runQuickChecks } from "../../health/quick-checks.ts";
import { print, printJson } from "../../terminal/print.ts";
import { checkBase } from "./check-base.ts";

export const run: CommandHandler<{ quick?: boolean }> = async ({ folder, options: { json, quick } }) => {
  const checks: CheckResult[] = [];
  for await (const results of runChecks(findPaths(folder), quick)) {
    checks.push(...results);
    if (!json) print(...describeCheckResults(results));
  }
  const count = (wanted: CheckResult["status"]) => checks.filter(({ status }) => status === wanted).length;
  const isReady = count("problem") === 0;
  const next = isReady ? "Ready for a night: nightmill start" : "Fix that, and run `nightmill doctor` again.";
  if (json) printJson({ ready: isReady, checks });
  else print("", `${plural(count("problem"), "problem")}, ${plural(count("warning"), "warning")}. ${next}`);
  return isReady ? 0 : 1;
};

/** The quick checks come first, since the gates can take minutes. */
async function* runChecks(paths: Paths, quick = false): AsyncGenerator<CheckResult[]> {
  let config: Config;
  try {
    config = loadConfig(paths.checkout);
  } catch (error) {
    yield [
      blockingProblem("config", messageOf(error), "Nothing else can be checked until nightmill.yaml can be read."),
    ];
    return;
  }
  const results = await runQuickChecks(paths, config);
  yield results;
  if (quick) return;
  if (results.some(({ wastesNight, topic }) => wastesNight && topic !== "agent")) {
    yield [warning("gates", "Not run", "Fix the problems above first.")];
    return;
  }
  if (process.stderr.isTTY) process.stderr.write("Running setup and the gates...\n");
  yield [await checkBase(paths, config)];
}
