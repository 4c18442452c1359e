import { UserError } from "../../common/errors.ts";
import { COMMANDS } from "../command-list/index.ts";
import { COMPLETIONS } from "../completions.ts";
import type { Command } from "../invocation.ts";
import { print } from "../terminal.ts";

export const run: Command = async ({ args: [shell = ""] }) => {
  const write = COMPLETIONS.get(shell);
  if (!write) throw new UserError(`There are no completions for "${shell}". Name bash, zsh or fish.`);
  print(write(Object.values(COMMANDS).flat()));
  return 0;
};
