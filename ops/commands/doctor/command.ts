import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const doctor: Command = {
  usage: "doctor",
  description: "check everything that a night needs, and say how to fix it",
  example: "doctor --quick",
  options: {
    ...JSON_OPTION,
    "--quick": "do not run setup and the gates",
    "--live": "also make one tiny real call through each builder and reviewer",
  },
  run: lazy(() => import("./run.ts")),
};
