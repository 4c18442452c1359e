import type { Command } from "../cli/command.ts";

export const check: Command<object> = {
  usage: "check",
  description: "gate the work in this folder as it would land",
  example: "check",
  async run({ folder }) {
    const { isInLane, sendBuilderRequest, submitRequest } = await import("../cli/requests.ts");
    return isInLane() ? sendBuilderRequest({ kind: "check" }) : submitRequest(folder, { kind: "check" });
  },
};
