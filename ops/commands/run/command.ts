import { type Command, lazy } from "../../cli/command.ts";

export const run: Command = {
  usage: "run",
  description: "work in the foreground; Ctrl-C stops it and keeps the work",
  example: "run --until 07:00",
  options: {
    "--until-idle": "exit once nothing can go on without you, or a wait of over a minute",
    "--until <time>": "start nothing after this time of day, finish, and exit",
    "--dry-run": "show tonight's plan, and do nothing",
  },
  run: lazy(() => import("./run.ts")),
};
