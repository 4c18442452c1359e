import { type Command, lazy } from "../../cli/command.ts";

export const service: Command = {
  usage: "service <install|uninstall>",
  description: "write or remove a systemd user unit or a launchd agent",
  example: "service install",
  run: lazy(() => import("./run.ts")),
};
