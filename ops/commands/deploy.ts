import type { Command } from "../invocation.ts";
import { askFactory } from "../requests.ts";

export const run: Command = ({ folder }) => askFactory(folder, { kind: "deploy" });
