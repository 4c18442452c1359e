import { quote } from "shell-quote";
import { PROGRAM } from "../../../common/package-files.ts";
import { loadConfig } from "../../../config/load.ts";
import { runDaemon } from "../../../daemon/daemon.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printLiveOutput } from "../../live/live-output.ts";
import { colorize, print, printJson } from "../../terminal/print.ts";
import { run as report } from "../report/run.ts";
import { createSample } from "./sample.ts";

export const run: CommandHandler = async ({ options }) => {
  const { paths, noSandboxReason } = await createSample();
  const { checkout, home } = paths;
  if (!options.json) {
    print(
      colorize("bold", "A short night on a sample shop."),
      "The builder and the reviewer are scripted: no model is called. The daemon, git, the tests and the push are real.",
      "Watch for a clean landing (quantities), a repair (coupons), two that fail only together (rename, receipt),",
      "a weakened test that is caught by running it (tidy), a blocker found in review (refunds),",
      "and a cheat that is refused (tax).",
      ...(noSandboxReason ? [colorize("yellow", `Running without the sandbox. ${noSandboxReason}`)] : []),
      "",
    );
  }
  const observers = options.json ? [] : [printLiveOutput];
  await runDaemon({ paths, config: loadConfig(checkout), program: PROGRAM, mode: "night", untilIdle: true, observers });
  if (options.json) {
    printJson({ checkout, home });
    return 0;
  }
  print("", colorize("dim", "$ nightmill report"));
  await report({ folder: checkout, args: [], options: {} });
  // From a clone, `nightmill` is not on the PATH yet.
  const nightmill = process.env.npm_lifecycle_event ? quote(["node", PROGRAM]) : "nightmill";
  print(
    "",
    colorize("bold", "Next"),
    `  Look around:  NIGHTMILL_HOME=${quote([home])} ${nightmill} -C ${quote([checkout])} show receipt`,
    `  Then, in a repository of your own:  ${nightmill} init`,
  );
  return 0;
};
