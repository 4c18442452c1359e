import type { Command } from "../invocation.ts";

export interface Entry {
  usage: string;
  does: string;
  example: string;
  options?: Record<string, string>;
  /** Each command is loaded only when it is called, so that all of them start at once. */
  load: () => Promise<{ run: Command<never> }>;
}

export const json = { "--json": "print JSON" };
