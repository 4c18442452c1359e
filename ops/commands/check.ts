import type { Command } from "../invocation.ts";
import { askDesk, askFactory, isInLane } from "../requests.ts";

export const run: Command = ({ folder }) =>
  isInLane() ? askDesk({ kind: "check" }) : askFactory(folder, { kind: "check" });
