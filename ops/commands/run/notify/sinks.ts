import type { Paths } from "../../../../config/paths.ts";
import { dailyLogPath } from "../../../../config/paths.ts";
import { describeExit, succeeded } from "../../../../lanes/process/exit-status.ts";
import { shellArgv } from "../../../../lanes/process/shell.ts";
import { supervise } from "../../../../lanes/process/supervise.ts";
import type { Message, Sink } from "./message.ts";
import { postWebhook } from "./webhook.ts";

const LIMIT_MS = 15_000;

/** Leaves out a webhook's path, which is its secret. */
export const describeSink = ({ webhook, command }: Sink): string =>
  webhook ? `the webhook at ${new URL(webhook).host}` : command ? "the notify command" : "the desktop";

/** Throws if the message did not arrive. */
export async function deliver(sink: Sink, message: Message, paths: Paths): Promise<void> {
  if (sink.webhook) return postWebhook(sink.webhook, sink.shape, message, AbortSignal.timeout(LIMIT_MS));
  const { exit } = await supervise({
    argv: sink.command ? shellArgv(sink.command) : desktopArgv(message),
    cwd: paths.checkout,
    env: { ...process.env, NIGHTMILL_EVENT: message.kind, NIGHTMILL_TITLE: message.title },
    input: sink.command && `${message.text}\n`,
    logFile: dailyLogPath(paths.logs, "notify"),
    limits: { totalMs: LIMIT_MS },
    // `sendmail` hands the mail to a child, and exits.
    spareDescendants: true,
  });
  if (!succeeded(exit)) throw new Error(`It ${describeExit(exit)}`);
}

/** The text is passed as arguments, so that it is never run as script. */
function desktopArgv({ title, summary }: Message): string[] {
  if (process.platform === "darwin") {
    const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
    return ["osascript", ...script.flatMap((line) => ["-e", line]), "--", title, summary];
  }
  // A notification's body may hold markup, and notify-send reads backslashes in it as escapes.
  const body = summary.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("\\", "\\\\");
  return ["notify-send", "--app-name=Nightmill", "--", title, body];
}
