import { execFileSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";

/** A live process. `pid` and `started` together name it for good, where a pid alone is reused. */
export interface Running {
  pid: number;
  parent: number;
  /** Its session on Linux, its process group elsewhere. */
  group: number;
  /** Clock ticks since boot on Linux, seconds since 1970 elsewhere. */
  started: number;
  cpuMs: number;
  /** `undefined` while it is in the middle of starting a program. */
  environment(): string | undefined;
  /** Where its standard output and error go, as far as the platform tells. */
  outputs(): string;
}

const LINUX = process.platform === "linux";
const TICK_MS = 10;
const RELISTS = 3;

/** Every live process; with `recentPid`, a pid given out moments ago, older ones may be left out. */
export function listProcesses(recentPid = 0): Running[] {
  if (!LINUX) return process.platform === "win32" ? [] : askPs();
  const found = new Map<number, Running | undefined>();
  // A process that forks and exits while the list is being read would hide its child, so list until no pid is new.
  for (let round = 0, listed = -1, last = lastPid(); round < RELISTS && listed !== last; round++, last = lastPid()) {
    listed = last;
    const lowest = last >= recentPid ? recentPid : 0;
    for (const pid of readdirSync("/proc").map(Number)) {
      if (pid >= lowest && !found.has(pid)) found.set(pid, readStat(pid));
    }
  }
  return [...found.values()].filter((entry) => entry !== undefined);
}

/** When a process that was spawned just now began, in the unit of `started`, at the earliest. */
export function startOfChild(pid: number): number {
  return LINUX ? Number(statFields(pid)?.[19] ?? 0) : Math.floor(Date.now() / 1000) - 1;
}

const lastPid = (): number => Number(readSmall("/proc/loadavg")?.split(" ")[4] ?? 0);

function statFields(pid: number): string[] | undefined {
  const stat = readSmall(`/proc/${pid}/stat`);
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ", 21);
}

function readStat(pid: number): Running | undefined {
  const fields = statFields(pid);
  if (!fields) return undefined;
  const at = (index: number): number => Number(fields[index]);
  const [state, threads, memory] = [fields[0], at(17), at(20)];
  if ((state === "Z" || state === "X") && threads <= 1) return undefined;
  const busy = (state === "R" || state === "D") && memory > 0;
  const environment = (): string | undefined => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1") || (busy ? undefined : "");
    } catch {
      return "";
    }
  };
  const outputs = (): string => targetOf(`/proc/${pid}/fd/1`) + targetOf(`/proc/${pid}/fd/2`);
  const cpuMs = (at(11) + at(12) + at(13) + at(14)) * TICK_MS;
  return { pid, parent: at(1), group: at(3), started: at(19), cpuMs, environment, outputs };
}

function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return "";
  }
}

const small = Buffer.alloc(1024);

// readFileSync allocates 64 kB for each file of unknown size, which triples the cost of a listing.
function readSmall(path: string): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    return small.toString("latin1", 0, readSync(file, small));
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function askPs(): Running[] {
  const columns = "pid=,ppid=,pgid=,state=,time=,lstart=,command=";
  const options = { encoding: "latin1", env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 28 } as const;
  return execFileSync("/bin/ps", ["-axwwE", "-o", columns], options)
    .split("\n")
    .flatMap((line) => {
      const [pid, parent, group, state, time = "", ...date] = line.trim().split(/\s+/, 10);
      if (!state || state.startsWith("Z")) return [];
      const cpuMs = time.split(":").reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
      const started = Date.parse(`${date.join(" ")} UTC`) / 1000;
      return {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        started,
        cpuMs,
        environment: () => line,
        outputs: () => "",
      };
    });
}
