import { type Command, JSON_OPTION, lazy, periodOptions } from "../../cli/command.ts";

export const report: Command = {
  usage: "report",
  description: "show what needs you, what landed, what it cost and where the night went",
  example: "report --since 3d",
  options: {
    ...periodOptions("the last night"),
    "--all": "list every landing, however many screens that takes",
    ...JSON_OPTION,
    "--markdown": "print Markdown",
    "--html": "print one self-contained page, with charts",
  },
  run: lazy(() => import("./run.ts")),
};
