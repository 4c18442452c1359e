import { type Entry, json } from "./entry.ts";

const period = (usually: string) => ({
  "--since <time>": `such as 12h (ago), 22:00, 2027-01-31 or all; by default ${usually}`,
  "--until <time>": "up to that time; by default now",
});

export const morning: Entry[] = [
  {
    usage: "report",
    does: "show what needs you, what landed, what it cost and where the night went",
    example: "report --since 3d",
    options: {
      ...period("the last night"),
      "--all": "list every landing, however many screens that takes",
      ...json,
      "--markdown": "print Markdown",
      "--html": "print one self-contained page, with charts",
    },
    load: () => import("../commands/report.ts"),
  },
  {
    usage: "status",
    does: "show where each task stands now, and why",
    example: "status --json",
    options: json,
    load: () => import("../commands/status.ts"),
  },
  {
    usage: "stats",
    does: "measure landings, models, gates and reviewers, and how well the work lasts",
    example: "stats --since 30d",
    options: {
      ...period("90 days"),
      "--exact": "measure the rewritten lines of every landing, however long git takes",
      ...json,
      "--csv": "print one figure a line, for a spreadsheet",
      "--markdown": "print Markdown",
    },
    load: () => import("../commands/stats.ts"),
  },
  {
    usage: "rate [task] [yes|no]",
    does: "say whether landings were worth it, with one key each",
    example: "rate coupons yes",
    load: () => import("../commands/rate.ts"),
  },
  {
    usage: "web",
    does: "serve a local page with the report, live lanes, the backlog and statistics",
    example: "web --port 7420",
    options: {
      "--port <number>": "listen on this port; by default a free one",
      "--no-open": "print the address, and open no browser",
      "--json": "print the address as JSON, and open no browser",
    },
    load: () => import("../commands/web.ts"),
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
