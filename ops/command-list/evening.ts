import { type Entry, json } from "./entry.ts";

export const evening: Entry[] = [
  {
    usage: "demo",
    does: "play a short night on a sample project; needs no account",
    example: "demo",
    load: () => import("../commands/demo.ts"),
  },
  {
    usage: "add <text...>",
    does: "append a task to the backlog",
    example: 'add "Reject negative quantities in the cart [T1]"',
    options: json,
    load: () => import("../commands/add.ts"),
  },
  {
    usage: "backlog [file]",
    does: "show how each line was read, in rank order",
    example: "backlog TODO.md",
    options: json,
    load: () => import("../commands/backlog.ts"),
  },
];
