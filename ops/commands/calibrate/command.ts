import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const calibrate: Command = {
  usage: "calibrate",
  description: "measure your reviewers on planted defects; asks before it spends",
  example: "calibrate --repeats 2",
  options: {
    ...JSON_OPTION,
    "--yes": "spend without asking",
    "--set <folder>": "your own set of cases",
    "--repeats <n>": "how often each case is reviewed",
    "--reviewer <name>": "the agent to measure",
    "--judge <name>": "the agent that matches findings to defects",
    "--finders <n>": "the most finders to try",
    "--skeptics <n>": "the most skeptics to try",
  },
  run: lazy(() => import("./run.ts")),
};
