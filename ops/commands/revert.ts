import type { Command } from "../cli/command.ts";

export const revert: Command<object> = {
  usage: "revert <task>",
  description: "take a landing back, through the gates",
  example: "revert coupons",
  async run({ folder, args: [task = ""] }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "revert", task });
  },
};
