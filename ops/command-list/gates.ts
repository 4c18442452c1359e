import { type Entry, json } from "./entry.ts";

export const gates: Entry[] = [
  {
    usage: "check",
    does: "gate the work in this folder as it would land",
    example: "check",
    load: () => import("../commands/check.ts"),
  },
  {
    usage: "land [branch]",
    does: "take your own commits through the queue",
    example: "land my-fix",
    load: () => import("../commands/land.ts"),
  },
  {
    usage: "deploy",
    does: "deploy the gated head now",
    example: "deploy",
    load: () => import("../commands/deploy.ts"),
  },
  {
    usage: "review [range]",
    does: "have the reviewers read your own change",
    example: "review main..my-fix",
    options: json,
    load: () => import("../commands/review.ts"),
  },
  {
    usage: "calibrate",
    does: "measure your reviewers on planted defects; asks before it spends",
    example: "calibrate --repeats 2",
    options: {
      ...json,
      "--yes": "spend without asking",
      "--set <folder>": "your own set of cases",
      "--repeats <n>": "how often each case is reviewed",
      "--reviewer <name>": "the agent to measure",
      "--judge <name>": "the agent that matches findings to defects",
      "--finders <n>": "the most finders to try",
      "--skeptics <n>": "the most skeptics to try",
    },
    load: () => import("../commands/calibrate.ts"),
  },
];
