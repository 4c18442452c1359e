import type { Config } from "../../../../config/config.ts";

export interface Message {
  kind: "report" | "stopped";
  title: string;
  /** A line or two, for where there is no room for more. */
  summary: string;
  text: string;
}

/** Where messages go: a webhook, a command or the desktop. */
export type Sink = Config["notify"][number];
