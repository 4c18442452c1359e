import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { findPlaces, makePrivateFolder, type Places } from "../../config/places.ts";
import { UserError } from "../../config/user-error.ts";
import type { Command } from "../invocation.ts";
import { print, printJson } from "../terminal.ts";
import { servePage } from "../web/server.ts";

export const run: Command<{ port?: string; open: boolean }> = async ({ folder, options }) => {
  const { port = "0", open, json } = options;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new UserError(`--port is "${port}". Give a number up to 65535.`);
  const places = findPlaces(folder);
  loadConfig(places.checkout);
  const url = await servePage(places, Number(port));
  if (json) printJson({ url });
  else print(`The page is at ${url}`, "Whoever has this address can answer for you. Ctrl-C ends it.");
  if (open && !json && process.stdout.isTTY)
    await openBrowser(url, places).catch(() => print("Paste it into a browser."));
  return 0;
};

/** By way of a file that builders cannot read: a browser's arguments show in the process list. */
async function openBrowser(url: string, { state }: Places): Promise<void> {
  const file = join(state, "open-page.html");
  makePrivateFolder(state);
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0; url=${url}">`, { mode: 0o600 });
  const { default: open } = await import("open");
  (await open(file)).on("error", () => {});
}
