import { type Command, lazy } from "../../cli/command.ts";

export const reload: Command = {
  usage: "reload",
  description: "read nightmill.yaml again; a bad one changes nothing",
  example: "reload",
  run: lazy(() => import("./run.ts")),
};
