import { type Command, lazy } from "../../cli/command.ts";

export const start: Command = {
  usage: "start",
  description: "run the quick checks, then work in the background",
  example: "start --until 07:00",
  options: {
    "--until <time>": "start nothing after this time of day, finish, and exit",
    "--no-checks": "skip the quick checks of `doctor`",
  },
  run: lazy(() => import("./run.ts")),
};
