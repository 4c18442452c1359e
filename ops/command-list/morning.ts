import { type Entry, json } from "./entry.ts";

export const morning: Entry[] = [
  {
    usage: "status",
    does: "show where each task stands now, and why",
    example: "status --json",
    options: json,
    load: () => import("../commands/status.ts"),
  },
  {
    usage: "show <task>",
    does: "tell one task's story",
    example: "show coupons --diff",
    options: { ...json, "--diff": "print its change as a patch, and nothing else" },
    load: () => import("../commands/show.ts"),
  },
  {
    usage: "logs <task>",
    does: "print what a task's builders, jobs and gates wrote",
    example: "logs coupons -f",
    options: { ...json, "-f, --follow": "keep printing until the task ends or is held" },
    load: () => import("../commands/logs.ts"),
  },
];
