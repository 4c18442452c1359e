import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const review: Command = {
  usage: "review [range]",
  description: "have the reviewers read your own change",
  example: "review main..my-fix",
  options: JSON_OPTION,
  run: lazy(() => import("./run.ts")),
};
