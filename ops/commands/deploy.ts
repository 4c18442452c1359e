import type { Command } from "../cli/command.ts";

export const deploy: Command<object> = {
  usage: "deploy",
  description: "deploy the gated head now",
  example: "deploy",
  async run({ folder }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "deploy" });
  },
};
