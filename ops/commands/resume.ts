import type { Command } from "../cli/command.ts";

export const resume: Command<object> = {
  usage: "resume",
  description: "go on after a pause, a refused push or a failed deploy",
  example: "resume",
  async run({ folder }) {
    const { submitRequest } = await import("../cli/requests.ts");
    return submitRequest(folder, { kind: "resume" });
  },
};
