import { type Command, lazy } from "../../cli/command.ts";

export const rate: Command = {
  usage: "rate [task] [yes|no]",
  description: "say whether landings were worth it, with one key each",
  example: "rate coupons yes",
  run: lazy(() => import("./run.ts")),
};
