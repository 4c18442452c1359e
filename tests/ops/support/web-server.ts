import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { PROGRAM } from "../../support/night.ts";

/** Starts `nightmill web` for the length of a test, and returns its address. */
export async function startWebServer({ checkout, env }) {
  const server = spawn(process.execPath, [PROGRAM, "web", "--json"], { cwd: checkout, env });
  const ended = once(server, "exit");
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await ended;
  });
  return JSON.parse(String(await once(server.stdout, "data"))).url;
}
