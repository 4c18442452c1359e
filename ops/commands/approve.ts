import type { Command } from "../cli/command.ts";

export const approve: Command<{ subject?: string }> = {
  usage: "approve <task>",
  description: "let a change land on your own review, or a proposed line or a plan be built",
  example: "approve coupons",
  options: { "--subject <text>": "the commit's subject, for a change that waits for one" },
  async run({ folder, args: [task = ""], options: { subject } }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "approve", task, subject });
  },
};
