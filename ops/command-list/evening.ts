import { type Entry, json } from "./entry.ts";

export const evening: Entry[] = [
  {
    usage: "demo",
    does: "play a short night on a sample project; needs no account",
    example: "demo",
    options: { "--json": "print only where the sample and its state are left" },
    load: () => import("../commands/demo.ts"),
  },
  {
    usage: "init",
    does: "write a config for this repository; overwrites nothing",
    example: 'init --branch nightly --gate "make test"',
    options: {
      "-y, --yes": "ask nothing",
      "--branch <name>": "the branch to land on",
      "--remote <name>": "the remote to land on",
      "--gate <command...>": "the commands that must pass, instead of those found",
      "--setup <command>": "installs dependencies, instead of the command found",
      "--agent <command>": "the builder: claude, codex, gemini, or a command of your own",
      "--backlog <file>": "the task list",
      "--no-sandbox": "run builders and gates with all of your rights",
    },
    load: () => import("../commands/init.ts"),
  },
  {
    usage: "doctor",
    does: "check everything that a night needs, and say how to mend it",
    example: "doctor --quick",
    options: { ...json, "--quick": "do not run setup and the gates" },
    load: () => import("../commands/doctor.ts"),
  },
  {
    usage: "add <text...>",
    does: "append a task to the backlog",
    example: 'add "Reject negative quantities in the cart [T1]"',
    options: json,
    load: () => import("../commands/add.ts"),
  },
  {
    usage: "backlog [file]",
    does: "show how each line was read, in rank order",
    example: "backlog TODO.md",
    options: json,
    load: () => import("../commands/backlog.ts"),
  },
  {
    usage: "completions <bash|zsh|fish>",
    does: "print a script that completes commands and options",
    example: "completions fish | source",
    load: () => import("../commands/completions.ts"),
  },
];
