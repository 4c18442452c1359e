import type { Command } from "../cli/command.ts";

export const retry: Command<{ note?: string; fresh?: boolean }> = {
  usage: "retry <task>",
  description: "give a task new attempts",
  example: 'retry coupons --note "Codes are case-insensitive"',
  options: {
    "--note <text>": "tell the builder something",
    "--fresh": "start from the branch, without the earlier work",
  },
  async run({ folder, args: [task = ""], options }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "retry", task, note: options.note, fresh: options.fresh });
  },
};
