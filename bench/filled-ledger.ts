import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findPaths, type Paths } from "../config/paths.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { TimedEvent } from "./synthetic-nights.ts";

const FILES = 400;
const LINES = 60;
const CONFIG = `lanes: 2
sandbox: off
agents: { idle: { command: "false", vendor: acme } }
gates: { test: "true" }
`;

interface Filled {
  paths: Paths;
  events: number;
  landings: number;
  appendMs: number;
}

/** A repository in `root` whose ledger holds these events, and whose branch has a real commit for each landing. */
export function fillRepository(root: string, events: TimedEvent[]): Filled {
  const remote = join(root, "remote.git");
  const checkout = join(root, "shop");
  const marks = join(root, "marks");
  const git = (args: string[], input?: string) => execFileSync("git", args, { cwd: root, input, stdio: "pipe" });
  git(["init", "--bare", "--initial-branch=main", remote]);
  git(["-C", remote, "fast-import", `--export-marks=${marks}`], buildFastImport(events));
  git(["clone", remote, checkout]);
  for (const setting of ["name", "email"]) git(["-C", checkout, "config", `user.${setting}`, "bench@localhost"]);
  writeFileSync(join(checkout, "nightmill.yaml"), CONFIG);
  writeFileSync(join(checkout, "BACKLOG.md"), "- [ ] Something for tomorrow #proposed\n");
  const commits = readFileSync(marks, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(" ")[1] ?? "");

  const paths = withHome(join(root, "state"), () => findPaths(checkout));
  mkdirSync(paths.state, { recursive: true, mode: 0o700 });
  const ledger = Ledger.open(paths.ledger);
  const clock = Date.now;
  const startedAt = performance.now();
  let landed = 0;
  try {
    ledger.database.exec("BEGIN");
    for (const [at, event] of events) {
      Date.now = () => at;
      if (event.kind !== "task.landed") {
        ledger.append(event);
        continue;
      }
      const from = commits[landed];
      const commit = commits[++landed] ?? "";
      ledger.append(
        { kind: "head.moved", branch: "main", commit, from },
        { ...event, commit },
        { kind: "task.ticked", task: event.task },
      );
    }
    ledger.database.exec("COMMIT");
  } finally {
    Date.now = clock;
    ledger.close();
  }
  return { paths, events: events.length + 2 * landed, landings: landed, appendMs: performance.now() - startedAt };
}

function withHome(home: string, find: () => Paths): Paths {
  const own = process.env;
  process.env = { ...own, NIGHTMILL_HOME: home };
  try {
    return find();
  } finally {
    process.env = own;
  }
}

/** For `git fast-import`. Each landing rewrites a few lines of one file. */
function buildFastImport(events: TimedEvent[]): string {
  const files = Array.from({ length: FILES }, () => Array.from({ length: LINES }, (_, line) => `line ${line}`));
  const data = (text: string): string => `data ${text.length}\n${text}\n`;
  const change = (file: number): string =>
    `M 644 inline src/${file % 20}/${file}.txt\n${data(`${files[file]?.join("\n")}\n`)}`;
  const commit = (mark: number, at: number, message: string): string =>
    `commit refs/heads/main\nmark :${mark}\ncommitter Bench <bench@localhost> ${Math.floor(at / 1000)} +0000\n${data(message)}`;
  const parts = [commit(1, events[0]?.[0] ?? 0, "Start"), ...files.map((_, file) => change(file))];
  let mark = 1;
  for (const [at, event] of events) {
    if (event.kind !== "task.landed") continue;
    const file = (++mark * 7919) % FILES;
    const line = (at % 997) % (LINES - 4);
    files[file]?.fill(`written by ${event.task}`, line, line + 4);
    parts.push(commit(mark, at, `${event.title}\n\nNightmill-Task: ${event.task}`), change(file));
  }
  return parts.join("");
}
