import type { Command } from "../cli/command.ts";

export const job: Command<{ repeatable?: boolean }> = {
  usage: "job <command...>",
  description: "hand off a long script, then end your turn",
  example: 'job "npm run crawl -- --all"',
  options: { "--repeatable": "it is safe to run again after a crash" },
  async run({ args, options: { repeatable } }) {
    const { quote } = await import("shell-quote");
    const { sendBuilderRequest } = await import("../cli/requests.ts");
    // One argument is a shell command; several are a program and its arguments, which the caller's shell has split.
    const command = args.length === 1 ? String(args[0]) : quote(args);
    return sendBuilderRequest({ kind: "job", command, repeatable });
  },
};
