import { messageOf } from "../../../common/errors.ts";
import { plural } from "../../../common/format.ts";
import type { Config } from "../../../config/config.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths, type Paths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { blocker, describeFindings, type Finding, warning } from "../../health/check-result.ts";
import { quickChecks } from "../../health/quick-checks.ts";
import { print, printJson } from "../../terminal/print.ts";
import { checkBase } from "./check-base.ts";

export const run: CommandHandler<{ quick?: boolean }> = async ({ folder, options: { json, quick } }) => {
  const checks: Finding[] = [];
  for await (const findings of examine(findPaths(folder), quick)) {
    checks.push(...findings);
    if (!json) print(...describeFindings(findings));
  }
  const count = (wanted: Finding["status"]) => checks.filter(({ status }) => status === wanted).length;
  const isReady = count("problem") === 0;
  const next = isReady ? "Ready for a night: nightmill start" : "Mend that, and run `nightmill doctor` again.";
  if (json) printJson({ ready: isReady, checks });
  else print("", `${plural(count("problem"), "problem")}, ${plural(count("warning"), "warning")}. ${next}`);
  return isReady ? 0 : 1;
};

/** The quick findings come first, since the gates can take minutes. */
async function* examine(paths: Paths, quick = false): AsyncGenerator<Finding[]> {
  let config: Config;
  try {
    config = loadConfig(paths.checkout);
  } catch (error) {
    yield [blocker("config", messageOf(error), "Nothing else can be checked until nightmill.yaml can be read.")];
    return;
  }
  const findings = await quickChecks(paths, config);
  yield findings;
  if (quick) return;
  if (findings.some(({ wastesNight, topic }) => wastesNight && topic !== "agent")) {
    yield [warning("gates", "Not run", "Mend the problems above first.")];
    return;
  }
  if (process.stderr.isTTY) process.stderr.write("Running setup and the gates...\n");
  yield [await checkBase(paths, config)];
}
