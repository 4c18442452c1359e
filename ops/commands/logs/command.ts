import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const logs: Command = {
  usage: "logs <task>",
  description: "print what a task's builders, jobs and gates wrote",
  example: "logs coupons -f",
  options: {
    ...JSON_OPTION,
    "-f, --follow": "keep printing until the task ends or is held",
  },
  run: lazy(() => import("./run.ts")),
};
