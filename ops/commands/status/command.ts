import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const status: Command = {
  usage: "status",
  description: "show where each task stands now, and why",
  example: "status --json",
  options: JSON_OPTION,
  run: lazy(() => import("./run.ts")),
};
