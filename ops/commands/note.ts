import type { Command } from "../cli/command.ts";

export const note: Command<object> = {
  usage: "note <text...>",
  description: "park a side finding for the owner",
  example: 'note "The date parser ignores time zones"',
  async run({ args }) {
    const { sendBuilderRequest } = await import("../cli/requests.ts");
    return sendBuilderRequest({ kind: "note", text: args.join(" ") });
  },
};
