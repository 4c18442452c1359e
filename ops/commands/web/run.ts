import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../../common/errors.ts";
import { loadConfig } from "../../../config/load.ts";
import { findPaths, makePrivateFolder, type Paths } from "../../../config/paths.ts";
import type { CommandHandler } from "../../cli/command.ts";
import { print, printJson } from "../../terminal/print.ts";
import { servePage } from "./server.ts";

export const run: CommandHandler<{ port?: string; open: boolean }> = async ({ folder, options }) => {
  const { port = "0", open, json } = options;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new UserError(`--port is "${port}". Give a number up to 65535.`);
  const paths = findPaths(folder);
  loadConfig(paths.checkout);
  const url = await servePage(paths, Number(port));
  if (json) printJson({ url });
  else print(`The page is at ${url}`, "Whoever has this address can act as you. Ctrl-C stops the server.");
  if (open && !json && process.stdout.isTTY)
    await openBrowser(url, paths).catch(() => print("Paste it into a browser."));
  return 0;
};

/** Redirects through a file that builders cannot read, as a token in the arguments would show in `ps`. */
async function openBrowser(url: string, { state }: Paths): Promise<void> {
  const file = join(state, "open-page.html");
  makePrivateFolder(state);
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">`, { mode: 0o600 });
  const { default: open } = await import("open");
  (await open(file)).on("error", () => {});
}
