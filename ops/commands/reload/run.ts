import { loadConfig } from "../../../config/load.ts";
import { findPaths } from "../../../config/paths.ts";
import { sendToDaemon } from "../../../daemon/control/address.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { printReply } from "../../cli/requests.ts";

export const run: CommandHandler = async ({ folder }) => {
  const paths = findPaths(folder);
  const reply = await sendToDaemon(paths, { kind: "reload" });
  if (reply) return printReply(reply);
  loadConfig(paths.checkout);
  return printReply({
    exit: 0,
    text: "The daemon is not running. nightmill.yaml is valid, and is read at: nightmill start",
  });
};
