import type { Command } from "../cli/command.ts";

export const pause: Command<object> = {
  usage: "pause",
  description: "start no new work",
  example: "pause",
  async run({ folder }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "pause" });
  },
};
