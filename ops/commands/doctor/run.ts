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
import { checkLive } from "./check-live.ts";

interface Options {
  quick?: boolean;
  live?: boolean;
}

export const run: CommandHandler<Options> = async ({ folder, options }) => {
  const { json } = options;
  const checks: CheckResult[] = [];
  for await (const results of runChecks(findPaths(folder), options)) {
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
async function* runChecks(paths: Paths, { quick, live }: Options): AsyncGenerator<CheckResult[]> {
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
  if (results.some(({ wastesNight, topic }) => wastesNight && topic !== "agent")) {
    const topics = [...(quick ? [] : ["gates"]), ...(live ? ["live"] : [])];
    if (topics.length > 0) yield topics.map((topic) => warning(topic, "Not run", "Fix the problems above first."));
    return;
  }
  if (!quick) {
    if (process.stderr.isTTY) process.stderr.write("Running setup and the gates...\n");
    const result = await checkBase(paths, config);
    yield [result];
    // Ctrl-C during the gates also shows as a problem, and nothing may be spent after it.
    if (live && result.status === "problem") {
      yield [warning("live", "Not run", "Fix the gates first, or leave them out: nightmill doctor --quick --live")];
      return;
    }
  }
  if (live) yield* checkLive(paths, config);
}
