import type { ChildProcess } from "node:child_process";
import { queryLaneTime } from "../ledger/queries/lane-time.ts";
import { hasRalphy, startRalphy, startSerialLander } from "./other-tools.ts";
import { backlogOf, heading, median, row, ScratchRepository, time, withRepository } from "./scratch-repository.ts";

interface Workload {
  name: string;
  lanes: number;
  target: number;
  tasks: number;
  files: number;
  seconds: number;
  checks?: boolean;
  oneInFiveRed?: boolean;
  /** The builder is driven as Claude Code is, and not as a plain command. */
  isClaude?: boolean;
  /** A run of two seconds is mostly noise, so the pair with the median ratio stands for several. */
  repeats?: number;
}

const SLOW = { tasks: 24, files: 200, seconds: 2 };
const INSTANT = { tasks: 40, seconds: 0, lanes: 2 };
const WORK: Workload[] = [
  { name: "24 tasks, builder 2 s, gate 2 s", ...SLOW, lanes: 2, target: 2.4 },
  { name: "24 tasks, builder 2 s, gate 2 s", ...SLOW, lanes: 8, target: 4.5 },
  { name: "each builder also runs the gate", ...SLOW, checks: true, lanes: 2, target: 1.4 },
  { name: "each builder also runs the gate", ...SLOW, checks: true, lanes: 8, target: 3 },
  { name: "one task in five red", ...SLOW, oneInFiveRed: true, lanes: 8, target: 1.5 },
  { name: "40 instant tasks, 200 files", ...INSTANT, files: 200, target: 1.5, repeats: 7 },
  { name: "40 instant tasks, 20,000 files", ...INSTANT, files: 20_000, target: 5 },
  { name: "as the second, through the Claude adapter", ...SLOW, isClaude: true, lanes: 8, target: 4.5 },
];

/** The baseline has no reviewer either. */
const CLAUDE = { agents: { scripted: { cli: "claude" } }, review: { unproven: false } };

const gateOf = ({ seconds }: Workload): string => (seconds ? `sleep ${seconds}; test ! -e red` : "true");
const isRed = (work: Workload, index: number): boolean => Boolean(work.oneInFiveRed) && index % 5 === 2;

/** The others need the builder to commit; Nightmill takes whatever it leaves. */
function createRepository(work: Workload, tool: "nightmill" | "other"): ScratchRepository {
  const reds = Array.from({ length: work.tasks }, (_, index) => index).filter((index) => isRed(work, index));
  const builder = [
    work.seconds > 0 && `sleep ${work.seconds}`,
    'mkdir -p made; echo "$id" > "made/$id"',
    reds.length > 0 && `case $id in t${reds.join("|t")}) touch red ;; esac`,
    work.checks && (tool === "nightmill" ? "nightmill check" : gateOf(work)),
    tool === "other" && 'git add -A && git commit -qm "$id"',
    `echo '{"type":"result","subtype":"success","is_error":false,"result":"STATUS: done"}'`,
  ];
  const config = { lanes: work.lanes, gates: { test: gateOf(work) }, ...(work.isClaude && CLAUDE) };
  return new ScratchRepository({
    files: work.files,
    backlog: backlogOf(work.tasks),
    builder: builder.filter(Boolean).join("\n"),
    config,
  });
}

const countLanded = (repo: ScratchRepository, repository: string): number =>
  repo.git(repository, "ls-tree", "--name-only", "main", "made/").split("\n").filter(Boolean).length;

function runNightmill(work: Workload) {
  return withRepository(createRepository(work, "nightmill"), async (repo) => {
    const timed = await time(() => repo.nightmill("run", "--until-idle"));
    const landed = countLanded(repo, repo.remote);
    const good = Array.from({ length: work.tasks }).filter((_, index) => !isRed(work, index)).length;
    if (landed !== good) throw new Error(`${work.name}: Nightmill landed ${landed} of ${good} tasks`);
    return repo.readLedger((ledger) => {
      const { building, idle } = queryLaneTime(ledger, 0, Date.now(), false);
      const busy = building / Object.values(idle).reduce((sum, ms) => sum + ms, building);
      return {
        ...timed,
        landed,
        busy,
        gateRuns: ledger.latest("gate.started", -1).length,
        landings: ledger.latest("task.landed", -1),
      };
    });
  });
}

function runOther(work: Workload, start: (repo: ScratchRepository) => ChildProcess, landsIn: "remote" | "checkout") {
  return withRepository(createRepository(work, "other"), async (repo) => ({
    ...(await time(() => start(repo))),
    landed: countLanded(repo, repo[landsIn]),
  }));
}

/** Prints a row as each is measured. Ratios are of landed tasks per second. `only` picks rows by number, from 1. */
export async function benchLanding(only: number[]): Promise<void> {
  const columns = [
    "Work",
    "Lanes",
    "Serial",
    "Nightmill",
    "Ratio",
    "Target",
    "Gate runs per landing",
    "Lanes building",
    "Peak memory",
  ];
  console.log(heading(...columns, ...(hasRalphy ? ["ralphy-cli (merges untested)"] : [])).join("\n"));
  for (const [index, work] of WORK.entries()) {
    if (only.length > 0 && !only.includes(index + 1)) continue;
    const { lanes } = work;
    const lander = (repo: ScratchRepository) => startSerialLander(repo, { lanes, gate: gateOf(work) });
    const runPair = async () => {
      const serial = await runOther(work, lander, "remote");
      const own = await runNightmill(work);
      return { serial, own, ratio: own.landed / own.seconds / (serial.landed / serial.seconds) };
    };
    const first = await runPair();
    const pairs = [first];
    while (pairs.length < (work.repeats ?? 1)) pairs.push(await runPair());
    const ratios = pairs.map(({ ratio }) => ratio);
    const { serial, own, ratio } = pairs[ratios.indexOf(median(ratios))] ?? first;
    const range = pairs.length > 1 ? ` (${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})` : "";
    const formatResult = ({ seconds, landed }: typeof serial) =>
      `${seconds.toFixed(1)} s${landed === own.landed ? "" : ` (${landed} landed)`}`;
    // It runs no gate itself and asks its agent to, so it is timed with a builder that does.
    const tasks = Array.from({ length: work.tasks }, (_, number) => ({ number, after: [] }));
    const ralphy = (repo: ScratchRepository) => startRalphy(repo, lanes, tasks);
    const unsafe = hasRalphy
      ? [
          work.seconds && !work.checks && !work.oneInFiveRed
            ? formatResult(await runOther({ ...work, checks: true }, ralphy, "checkout"))
            : "",
        ]
      : [];
    const figures = [
      (own.gateRuns / own.landed).toFixed(2),
      `${Math.round(own.busy * 100)}%`,
      `${Math.round(own.peakMb)} MB`,
    ];
    console.log(
      row(
        work.name,
        lanes,
        formatResult(serial),
        formatResult(own),
        `${ratio.toFixed(2)}x${range}`,
        `${work.target}x`,
        ...figures,
        ...unsafe,
      ),
    );
  }
  if (only.length > 0 && !only.includes(WORK.length + 1)) return;
  const { landings } = await runNightmill({ ...INSTANT, name: "cached", files: 20_000, checks: true, target: 0 });
  const cached = landings.filter((landing) => landing.cached).map((landing) => landing.durationMs ?? 0);
  console.log(
    `\nBuilder's exit to pushed, gates cached, 20,000 files: median ${median(cached)} ms over ${cached.length} landings (target: under 300 ms)`,
  );
}
