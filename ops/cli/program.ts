import { resolve } from "node:path";
import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS } from "../commands/index.ts";

export function buildProgram(): Command {
  const program = new Command("nightmill")
    .description("Works through your backlog overnight with coding agents, and lands only what passes your gates.")
    .version(manifest.version)
    .option("-C <folder>", "the repository, if not that of the current folder")
    .showSuggestionAfterError()
    .exitOverride();
  for (const [group, commands] of Object.entries(COMMANDS)) {
    for (const { usage, description, example, options = {}, run } of commands) {
      const command = program.command(usage).description(description).helpGroup(`${group}:`);
      command.addHelpText("after", `\nExample:\n  nightmill ${example}`);
      for (const [flags, help] of Object.entries(options)) command.option(flags, help);
      command.action(async () => {
        const folder = resolve(program.opts().C ?? ".");
        // Commander has checked the options against this command's own definition.
        process.exitCode = await run({ folder, args: command.args, options: command.opts() as never });
      });
    }
  }
  return program;
}
