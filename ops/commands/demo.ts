import type { Command } from "../invocation.ts";
export const run: Command = async () => 0;
