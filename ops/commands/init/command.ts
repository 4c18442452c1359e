import { type Command, JSON_OPTION, lazy } from "../../cli/command.ts";

export const init: Command = {
  usage: "init",
  description: "write a config for this repository; overwrites nothing",
  example: 'init --branch nightly --gate "make test"',
  options: {
    ...JSON_OPTION,
    "-y, --yes": "ask nothing",
    "--branch <name>": "the branch to land on",
    "--remote <name>": "the remote to land on",
    "--gate <command...>": "the commands that must pass, instead of those found",
    "--setup <command>": "installs dependencies, instead of the command found",
    "--agent <command>": "the builder: claude, codex, gemini, or a command of your own",
    "--backlog <file>": "the task list, or a Backlog.md folder",
    "--no-sandbox": "run builders and gates with all of your rights",
  },
  run: lazy(() => import("./run.ts")),
};
