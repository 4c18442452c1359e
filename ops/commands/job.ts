import { quote } from "shell-quote";
import type { Command } from "../invocation.ts";
import { askDesk } from "../requests.ts";

/** One argument is a shell command; several are a program and its arguments, which the caller's shell has split. */
export const run: Command<{ repeatable?: boolean }> = ({ args, options: { repeatable } }) =>
  askDesk({ kind: "job", command: args.length === 1 ? String(args[0]) : quote(args), repeatable });
