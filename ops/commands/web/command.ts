import { type Command, lazy } from "../../cli/command.ts";

export const web: Command = {
  usage: "web",
  description: "serve a local page with the report, live lanes, the backlog and statistics",
  example: "web --port 7420",
  options: {
    "--port <number>": "listen on this port; by default a free one",
    "--no-open": "print the address, and open no browser",
    "--json": "print the address as JSON, and open no browser",
  },
  run: lazy(() => import("./run.ts")),
};
