import type { Command } from "../invocation.ts";
import { askFactory } from "../requests.ts";

export const run: Command = ({ folder, args: [task = ""] }) => askFactory(folder, { kind: "cancel", task });
