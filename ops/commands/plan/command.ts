import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const plan: Command = {
  usage: "plan [file-or-text...]",
  description: "turn a goal or a document into proposed lines; alone, say which lines are unclear or too big",
  example: "plan docs/roadmap.md",
  options: JSON_OPTION,
  run: lazy(() => import("./run.ts")),
};
