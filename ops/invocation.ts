/** What a command's file is called with. It exports `run`, which may return an exit code. */
export interface Invocation<Options = object> {
  /** The current folder, or that of `-C`. */
  folder: string;
  args: string[];
  options: Options & { json?: boolean };
}

export type Command<Options = object> = (invocation: Invocation<Options>) => Promise<number | undefined>;
