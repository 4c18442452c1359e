import type { Command } from "../../cli/command.ts";

/** It is given the commands, because importing the index that lists it would be circular. */
export const completions = (listCommands: () => Command[]): Command<object> => ({
  usage: "completions <bash|zsh|fish>",
  description: "print a script that completes commands and options",
  example: "completions fish | source",
  async run({ args: [shell = ""] }) {
    const { printCompletions } = await import("./scripts.ts");
    printCompletions(shell, listCommands());
    return 0;
  },
});
