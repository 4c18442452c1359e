import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { PROGRAM } from "../common/package-files.ts";
import type { Paths } from "../config/paths.ts";
import { CHROMIUM, launchChromium } from "../tests/support/chromium.ts";
import { fillRepository } from "./filled-ledger.ts";
import { generateNights } from "./synthetic-nights.ts";

/** Four lanes for this many nights come to a little over a million events. */
const NIGHTS = 470;
const LANES = 4;
const REPEATS = 5;

/** How long the commands and the page take on a ledger of a million events, as lines of a Markdown table. */
export async function benchLedger(): Promise<string[]> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nightmill-bench-")));
  try {
    const { paths, events, landings, appendMs } = fillRepository(
      root,
      generateNights(NIGHTS, LANES, Date.now() - 60_000),
    );
    const run = (...args: string[]) => timed(() => execFileSync(process.execPath, [PROGRAM, ...args], runIn(paths)));
    const rows: [string, number | undefined, string][] = [
      ["`status`", await median(() => run("status")), "200 ms"],
      ["`report`", await median(() => run("report")), "300 ms"],
      ["The page, until the night is drawn", await pageLoad(paths), "1000 ms"],
    ];
    // The first start makes the private clone, in which `stats` measures rot.
    await daemonStart(paths);
    const unmeasured = (...args: string[]) => {
      rmSync(join(paths.state, "rewritten-lines.json"), { force: true });
      return run("stats", ...args);
    };
    rows.push(
      ["`stats`, 90 days", await median(() => unmeasured()), "1000 ms"],
      ["`stats --since all`", await median(() => unmeasured("--since", "all")), "1000 ms"],
      ["The daemon's start", await median(() => daemonStart(paths)), "1000 ms"],
    );
    const megabytes = Math.round(statSync(paths.ledger).size / 1e6);
    return [
      `| On ${events.toLocaleString("en")} events (${landings.toLocaleString("en")} landings, ${megabytes} MB) | Median of ${REPEATS} | Goal |`,
      "|---|---|---|",
      ...rows.map(
        ([what, ms, goal]) => `| ${what} | ${ms ? `${Math.round(ms)} ms` : "left out: no Chromium"} | ${goal} |`,
      ),
      `| Appending an event, without its commit to disk | ${Math.round((appendMs / events) * 1000)} µs (mean) | |`,
    ];
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

const runIn = ({ checkout, home }: Paths) => ({ cwd: checkout, env: { ...process.env, NIGHTMILL_HOME: home } });

async function timed(work: () => unknown): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function median(measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < REPEATS) times.push(await measure());
  return times.sort((a, b) => a - b)[Math.floor(REPEATS / 2)] ?? 0;
}

/** Until it listens, which is when `nightmill start` returns. */
async function daemonStart(paths: Paths): Promise<number> {
  const startedAt = performance.now();
  const daemon = spawn(process.execPath, [PROGRAM, "run"], {
    ...runIn(paths),
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const ended = once(daemon, "exit");
  await Promise.race([
    once(daemon, "message"),
    ended.then(() => Promise.reject(new Error("The daemon did not start"))),
  ]);
  const ms = performance.now() - startedAt;
  daemon.kill();
  await ended;
  return ms;
}

async function pageLoad(paths: Paths): Promise<number | undefined> {
  if (!CHROMIUM) return undefined;
  const browser = await launchChromium();
  const server = spawn(process.execPath, [PROGRAM, "web", "--json"], runIn(paths));
  try {
    const { url } = JSON.parse(String(await once(server.stdout, "data")));
    return await median(async () => {
      const page = await browser.newPage();
      const ms = await timed(async () => {
        await page.goto(url);
        await page.waitForFunction(() => document.querySelector('[aria-label="The night"] svg'));
      });
      await page.close();
      return ms;
    });
  } finally {
    server.kill();
    await browser.close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log((await benchLedger()).join("\n"));
