import type { Command } from "../cli/command.ts";

export const check: Command<{ subject?: string }> = {
  usage: "check",
  description: "gate the work in this folder as it would land",
  example: "check",
  options: { "--subject <text>": "for a builder: check this subject for the commit, and use it" },
  async run({ folder, options: { subject } }) {
    const { isInLane, sendBuilderRequest, submitRequest } = await import("../cli/requests.ts");
    return isInLane() ? sendBuilderRequest({ kind: "check", subject }) : submitRequest(folder, { kind: "check" });
  },
};
