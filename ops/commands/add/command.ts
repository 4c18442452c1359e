import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const add: Command = {
  usage: "add <text...>",
  description: "append a task to the backlog",
  example: 'add "Reject negative quantities in the cart [T1]"',
  options: JSON_OPTION,
  run: lazy(() => import("./run.ts")),
};
