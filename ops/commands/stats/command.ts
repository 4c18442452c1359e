import { type Command, JSON_OPTION, lazy, periodOptions } from "../../cli/command.ts";

export const stats: Command = {
  usage: "stats",
  description: "measure landings, models, gates and reviewers, and how well the work lasts",
  example: "stats --since 30d",
  options: {
    ...periodOptions("90 days"),
    "--exact": "measure the rewritten lines of every landing, however long git takes",
    ...JSON_OPTION,
    "--csv": "print one figure a line, for a spreadsheet",
    "--markdown": "print Markdown",
  },
  run: lazy(() => import("./run.ts")),
};
