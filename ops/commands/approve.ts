import type { Command } from "../cli/command.ts";

export const approve: Command<object> = {
  usage: "approve <task>",
  description: "let a change land on your own review, or a proposed line be built",
  example: "approve coupons",
  async run({ folder, args: [task = ""] }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "approve", task });
  },
};
