import type { Command } from "../cli/command.ts";

export const cancel: Command<object> = {
  usage: "cancel <task>",
  description: "stop a task; its work is kept",
  example: "cancel coupons",
  async run({ folder, args: [task = ""] }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "cancel", task });
  },
};
