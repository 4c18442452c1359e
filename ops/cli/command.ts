/** What a command is called with. */
export interface Invocation<Options = object> {
  /** The current folder, or that of `-C`. */
  folder: string;
  args: string[];
  options: Options & { json?: boolean };
}

/** Carries out a command, and returns its exit code. */
export type CommandHandler<Options = object> = (invocation: Invocation<Options>) => Promise<number | undefined>;

/**
 * Every command's definition is loaded at each start, so its file statically imports nothing but this one. Its
 * implementation is imported when it is called, which keeps zod, SQLite and git out of `--help`.
 */
export interface Command<Options = never> {
  usage: string;
  description: string;
  example: string;
  /** Descriptions by flags, such as `--note <text>`. */
  options?: Record<string, string>;
  run: CommandHandler<Options>;
}

/** A handler that imports the module with the real one when it is called. */
export function lazy<Options>(load: () => Promise<{ run: CommandHandler<Options> }>): CommandHandler<Options> {
  return async (invocation) => (await load()).run(invocation);
}

export const JSON_OPTION = { "--json": "print JSON" };

export const periodOptions = (defaultPeriod: string) => ({
  "--since <time>": `such as 12h (ago), 22:00, 2027-01-31 or all; by default ${defaultPeriod}`,
  "--until <time>": "up to that time; by default now",
});
