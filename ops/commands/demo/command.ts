import { type Command, lazy } from "../../cli/command.ts";

export const demo: Command = {
  usage: "demo",
  description: "play a short night on a sample project; needs no account",
  example: "demo",
  options: { "--json": "print only where the sample and its state are left" },
  run: lazy(() => import("./run.ts")),
};
