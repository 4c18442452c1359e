import type { Entry } from "./entry.ts";

export const builders: Entry[] = [
  {
    usage: "note <text...>",
    does: "park a side finding for the owner",
    example: 'note "The date parser ignores time zones"',
    load: () => import("../commands/note.ts"),
  },
  {
    usage: "job <command...>",
    does: "hand off a long script, then end your turn",
    example: 'job "npm run crawl -- --all"',
    options: { "--repeatable": "it is safe to run again after a crash" },
    load: () => import("../commands/job.ts"),
  },
];
