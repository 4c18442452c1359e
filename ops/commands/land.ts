import type { Command } from "../cli/command.ts";

export const land: Command<object> = {
  usage: "land [branch]",
  description: "take your own commits through the queue",
  example: "land my-fix",
  async run({ folder, args: [branch] }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "land", branch });
  },
};
