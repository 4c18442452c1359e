import { type Command, lazy } from "../../cli/command.ts";

export const stop: Command = {
  usage: "stop",
  description: "finish what is running, and exit",
  example: "stop --now",
  options: { "--now": "stop at once, and keep unfinished work for later" },
  run: lazy(() => import("./run.ts")),
};
