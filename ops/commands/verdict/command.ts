import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const verdict: Command = {
  usage: "verdict [question] [verdict]",
  description: "see a research question, or judge it: confirm, reopen, revise or drop",
  example: "verdict banner confirm",
  options: {
    ...JSON_OPTION,
    "--note <text>": "your reason; with revise, what the analysis must do differently",
  },
  run: lazy(() => import("./run.ts")),
};
