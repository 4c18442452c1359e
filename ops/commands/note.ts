import type { Command } from "../invocation.ts";
import { askDesk } from "../requests.ts";

export const run: Command = ({ args }) => askDesk({ kind: "note", text: args.join(" ") });
