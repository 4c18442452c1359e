import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const backlog: Command = {
  usage: "backlog [file]",
  description: "show how each line was read, in rank order",
  example: "backlog TODO.md",
  options: JSON_OPTION,
  run: lazy(() => import("./run.ts")),
};
