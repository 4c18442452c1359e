import { formatLocation } from "../../../common/format.ts";
import { findPaths } from "../../../config/paths.ts";
import { addTask } from "../../backlog/add-task.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { oneLine, print, printJson } from "../../terminal/print.ts";

export const run: CommandHandler = async ({ folder, args, options }) => {
  const { id, title, tier, line, file, fileInFolder, warnings } = await addTask(findPaths(folder), args.join(" "));
  if (options.json) printJson({ id, title, tier, file, fileInFolder, line, warnings });
  else
    print(
      oneLine(`Added ${id} (${tier}) at ${formatLocation({ file, fileInFolder, line })}`),
      ...warnings.map((warning) => `! ${oneLine(warning)}`),
    );
  return 0;
};
