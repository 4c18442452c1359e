import { type Entry, json } from "./entry.ts";

export const answers: Entry[] = [
  {
    usage: "retry <task>",
    does: "give a task new attempts",
    example: 'retry coupons --note "Codes are case-insensitive"',
    options: {
      "--note <text>": "tell the builder something",
      "--fresh": "start from the branch, without the earlier work",
    },
    load: () => import("../commands/retry.ts"),
  },
  {
    usage: "cancel <task>",
    does: "stop a task; its work is kept",
    example: "cancel coupons",
    load: () => import("../commands/cancel.ts"),
  },
  {
    usage: "approve <task>",
    does: "let a change land on your own review, or a proposed line be built",
    example: "approve coupons",
    load: () => import("../commands/approve.ts"),
  },
  {
    usage: "revert <task>",
    does: "take a landing back, through the gates",
    example: "revert coupons",
    load: () => import("../commands/revert.ts"),
  },
  {
    usage: "verdict [question] [verdict]",
    does: "see a research question, or judge it: confirm, reopen, revise or drop",
    example: "verdict banner confirm",
    options: { ...json, "--note <text>": "your reason; with revise, what the analysis must do differently" },
    load: () => import("../commands/verdict.ts"),
  },
];
