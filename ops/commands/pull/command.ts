import { type Command, lazy } from "../../cli/command.ts";

export const pull: Command = {
  usage: "pull",
  description: "bring your checkout up to date, merging the backlog by line",
  example: "pull",
  run: lazy(() => import("./run.ts")),
};
