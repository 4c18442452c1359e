import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const show: Command = {
  usage: "show <task>",
  description: "show one task's history",
  example: "show coupons --diff",
  options: {
    ...JSON_OPTION,
    "--diff": "print its change as a patch, and nothing else",
  },
  run: lazy(() => import("./run.ts")),
};
