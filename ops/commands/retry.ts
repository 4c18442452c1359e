import type { Command } from "../invocation.ts";
import { askFactory } from "../requests.ts";

export const run: Command<{ note?: string; fresh?: boolean }> = ({ folder, args: [task = ""], options }) =>
  askFactory(folder, { kind: "retry", task, note: options.note, fresh: options.fresh });
