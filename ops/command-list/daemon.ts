import type { Entry } from "./entry.ts";

export const daemon: Entry[] = [
  {
    usage: "run",
    does: "work in the foreground; Ctrl-C stops it and keeps the work",
    example: "run --until 07:00",
    options: {
      "--until-idle": "exit once nothing can go on without you, or a wait of over a minute",
      "--until <time>": "start nothing after this time of day, finish, and exit",
      "--dry-run": "show tonight's plan, and do nothing",
    },
    load: () => import("../commands/run.ts"),
  },
  {
    usage: "start",
    does: "run the quick checks, then work in the background",
    example: "start --until 07:00",
    options: {
      "--until <time>": "start nothing after this time of day, finish, and exit",
      "--no-checks": "skip the quick checks of `doctor`",
    },
    load: () => import("../commands/start.ts"),
  },
  {
    usage: "stop",
    does: "finish what is running, and exit",
    example: "stop --now",
    options: { "--now": "stop at once, and keep unfinished work for later" },
    load: () => import("../commands/stop.ts"),
  },
  { usage: "pause", does: "start no new work", example: "pause", load: () => import("../commands/pause.ts") },
  {
    usage: "resume",
    does: "go on after a pause, a refused push or a failed deploy",
    example: "resume",
    load: () => import("../commands/resume.ts"),
  },
  {
    usage: "reload",
    does: "read nightmill.yaml again; a bad one changes nothing",
    example: "reload",
    load: () => import("../commands/reload.ts"),
  },
  {
    usage: "service <install|uninstall>",
    does: "write or remove a systemd user unit or a launchd agent",
    example: "service install",
    load: () => import("../commands/service.ts"),
  },
];
