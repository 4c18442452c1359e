import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { quote } from "shell-quote";
import { build } from "tsdown";
import { digest } from "../../common/digest.ts";
import { shortCommit } from "../../common/format.ts";
import { packageFile } from "../../common/package-files.ts";
import type { Config } from "../../config/config.ts";
import { parseConfig } from "../../config/load.ts";
import type { LedgerReader } from "../../ledger/reader.ts";
import { hasRalphy, startRalphy, startSerialLander } from "../other-tools.ts";
import { heading, row, ScratchRepository, time, withRepository } from "../scratch-repository.ts";
import { gatesOf, withAllDependencies } from "./dependencies.ts";
import type { History } from "./files.ts";
import { readHistory } from "./history.ts";
import { leastSeconds } from "./limit.ts";

const GATE_LIMIT_FACTOR = 30;

export interface ReplayOptions {
  commits: number;
  /** The builder's mean time. */
  seconds: number;
  lanes: number[];
  /** Whether the serial lander and ralphy-cli run too. */
  compare: boolean;
}

interface Replay extends ReplayOptions {
  source: string;
  config: Config;
  history: History;
}

/** Turns a checkout's last commits into a backlog, and times a night on it under the checkout's nightmill.yaml. */
export async function benchReplay(source: string, options: ReplayOptions): Promise<void> {
  const settings = join(source, "nightmill.yaml");
  if (!existsSync(settings)) throw new Error(`${settings} is missing. Run \`nightmill init\` there first.`);
  const config = parseConfig(readFileSync(settings, "utf8"));
  const history = await prepare(source, options.commits, config);
  const { tasks } = history;
  const name = `${basename(source)} to ${shortCommit(tasks.at(-1)?.commit ?? "")}`;
  const waiting = tasks.filter(({ after }) => after.length > 0).length;
  console.log(`${name}: ${tasks.length} tasks, ${waiting} with \`after:\`; builder ${options.seconds} s\n`);
  const columns = [
    "Lanes",
    "Gates",
    "Limit",
    "Nightmill",
    "Share of the limit",
    "Builder runs per landing",
    "Resolved by code",
    "Peak memory",
  ];
  const others = options.compare ? ["Serial", "Ratio", ...(hasRalphy ? ["ralphy-cli (merges untested)"] : [])] : [];
  console.log(heading(...columns, ...others).join("\n"));
  for (const lanes of options.lanes) console.log(await measure({ ...options, source, config, history }, lanes));
}

/** Finding the dependencies takes a gate run for each commit, so they are kept for the next time. */
async function prepare(source: string, commits: number, config: Config): Promise<History> {
  const history = await readHistory(source, commits, config);
  const file = join(tmpdir(), `nightmill-replay-${digest(history, config.setup, gatesOf(config))}.json`);
  if (!existsSync(file)) writeFileSync(file, JSON.stringify(withAllDependencies(source, history, config)));
  return JSON.parse(readFileSync(file, "utf8"));
}

async function measure(replay: Replay, lanes: number): Promise<string> {
  const { tasks } = replay.history;
  const format = ({ seconds, landed }: { seconds: number; landed: number }) =>
    `${seconds.toFixed(0)} s${landed === tasks.length ? "" : ` (${landed} landed)`}`;
  const own = await runNightmill(replay, lanes);
  const limit = leastSeconds(tasks, lanes, replay.seconds, own.gateSeconds);
  const rate = own.landed / own.seconds;
  const cells = [
    ...[
      lanes,
      `${own.gateSeconds.toFixed(1)} s`,
      `${limit.toFixed(0)} s`,
      format(own),
      `${Math.round((100 * rate * limit) / tasks.length)}%`,
    ],
    ...[(own.runs / own.landed).toFixed(2), own.resolved, `${Math.round(own.peakMb)} MB`],
  ];
  if (!replay.compare) return row(...cells);
  const { setup = "true" } = replay.config;
  // A test runner can hang when the machine is overloaded, and these tools have no time limit of their own.
  const gate = quote([
    "timeout",
    String(Math.ceil(GATE_LIMIT_FACTOR * own.gateSeconds)),
    "sh",
    "-c",
    gatesOf(replay.config),
  ]);
  const serial = await withRepository(await createRepository(replay, lanes, "true"), async (repo) => ({
    ...(await time(() => startSerialLander(repo, { lanes, gate, setup, tries: 3 }))),
    landed: countLanded(repo, repo.remote),
  }));
  cells.push(format(serial), `${(rate / (serial.landed / serial.seconds)).toFixed(2)}x`);
  if (!hasRalphy) return row(...cells);
  // It runs no gate itself, and asks its agent to.
  const ralphy = await withRepository(await createRepository(replay, lanes, `(${setup}) && ${gate}`), async (repo) => ({
    ...(await time(() => startRalphy(repo, lanes, tasks))),
    landed: countLanded(repo, repo.checkout),
  }));
  return row(...cells, format(ralphy));
}

/** The time is to the last landing: the closing audit comes once a night, however long that is. */
async function runNightmill(replay: Replay, lanes: number) {
  return withRepository(await createRepository(replay, lanes), async (repo) => {
    const startedAt = Date.now();
    const { peakMb } = await time(() => repo.nightmill("run", "--until-idle"));
    return repo.readLedger((ledger) => ({
      peakMb,
      gateSeconds: quickestGateSeconds(ledger, replay.config),
      seconds: (Math.max(...ledger.latest("task.landed", -1).map(({ at }) => at)) - startedAt) / 1000,
      landed: countLanded(repo, repo.remote),
      runs: ledger.latest("build.started", -1).length,
      resolved: new Set(ledger.latest("conflict.resolved", -1).map(({ task }) => task)).size,
    }));
  });
}

function quickestGateSeconds(ledger: LedgerReader, { gates }: Config): number {
  const passes = ledger.latest("gate.finished", -1).filter(({ outcome }) => outcome === "passed");
  const msOf = (name: string) =>
    passes.flatMap(({ gate, durationMs, setupMs = 0 }) => (gate === name ? durationMs - setupMs : []));
  return gates.reduce((sum, { name }) => sum + Math.min(...msOf(name)) / 1000, 0);
}

const countLanded = (repo: ScratchRepository, repository: string): number =>
  new Set(repo.git(repository, "log", "--format=%s", "main").match(/^Write t\d+/gm)).size;

/** `beforeCommit` is for the other tools, whose builder has to commit. */
async function createRepository(replay: Replay, lanes: number, beforeCommit?: string): Promise<ScratchRepository> {
  const { source, history, seconds } = replay;
  const lines = history.tasks.map(
    ({ number, after }) => `- [ ] Write t${number}${after.map((other) => ` after:t${other}`).join("")} id:t${number}\n`,
  );
  const builder = [
    `bin=$(dirname "$0"); "${process.execPath}" "$bin/builder.mjs" "$bin/history.json" "$id" ${seconds} || exit`,
    beforeCommit && `{ ${beforeCommit}; } >/dev/null 2>&1; git add -A && git commit -qm "Write $id"`,
    `echo '{"type":"result","result":"Done"}'`,
  ];
  const repo = new ScratchRepository({
    files: 0,
    backlog: "",
    builder: builder.filter(Boolean).join("\n"),
    config: {},
  });
  repo.startFrom(source, history.start, { lanes }, lines.join(""));
  writeFileSync(join(repo.bin, "history.json"), JSON.stringify(history));
  const bundle = { entry: packageFile("bench/replay/builder.ts"), outDir: repo.bin, deps: { alwaysBundle: ["diff"] } };
  await build({ ...bundle, config: false, clean: false, dts: false, logLevel: "error" });
  return repo;
}
