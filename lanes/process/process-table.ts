import { execFileSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";

/** A live process. Pids are reused, so only `pid` and `started` together identify it. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  /** Its session on Linux, its process group elsewhere. */
  group: number;
  /** Clock ticks since boot on Linux, seconds since 1970 elsewhere. */
  started: number;
  cpuMs: number;
  /** `undefined` while the process is in the middle of an exec. */
  environment(): string | undefined;
  /** Where its standard output and error go, if the platform can tell. */
  outputs(): string;
}

const LINUX = process.platform === "linux";
const TICK_MS = 10;
const SCANS_MAX = 3;

/** Lists every live process. Given `recentPid`, a pid assigned moments ago, it may leave out older processes. */
export function listProcesses(recentPid = 0): ProcessInfo[] {
  if (!LINUX) return process.platform === "win32" ? [] : listWithPs();
  const found = new Map<number, ProcessInfo | undefined>();
  // A process that forks and exits during a scan would hide its child, so scan again until there is no new pid.
  for (let round = 0, listed = -1, last = lastPid(); round < SCANS_MAX && listed !== last; round++, last = lastPid()) {
    listed = last;
    const lowest = last >= recentPid ? recentPid : 0;
    for (const pid of readdirSync("/proc").map(Number)) {
      if (pid >= lowest && !found.has(pid)) found.set(pid, readStat(pid));
    }
  }
  return [...found.values()].filter((entry) => entry !== undefined);
}

/** A lower bound on the start time of a process that was just spawned, in the unit of `ProcessInfo.started`. */
export function readStartTime(pid: number): number {
  return LINUX ? Number(readStatFields(pid)?.[19] ?? 0) : Math.floor(Date.now() / 1000) - 1;
}

const lastPid = (): number => Number(readSmallFile("/proc/loadavg")?.split(" ")[4] ?? 0);

function readStatFields(pid: number): string[] | undefined {
  const stat = readSmallFile(`/proc/${pid}/stat`);
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ", 21);
}

function readStat(pid: number): ProcessInfo | undefined {
  const fields = readStatFields(pid);
  if (!fields) return undefined;
  const numberAt = (index: number): number => Number(fields[index]);
  const state = fields[0];
  const threads = numberAt(17);
  const memory = numberAt(20);
  if ((state === "Z" || state === "X") && threads <= 1) return undefined;
  const busy = (state === "R" || state === "D") && memory > 0;
  const environment = (): string | undefined => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1") || (busy ? undefined : "");
    } catch {
      return "";
    }
  };
  const outputs = (): string => readLink(`/proc/${pid}/fd/1`) + readLink(`/proc/${pid}/fd/2`);
  const cpuMs = (numberAt(11) + numberAt(12) + numberAt(13) + numberAt(14)) * TICK_MS;
  return { pid, parent: numberAt(1), group: numberAt(3), started: numberAt(19), cpuMs, environment, outputs };
}

/** Empty if the process has exited, or is another user's. */
export function readLink(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return "";
  }
}

const readBuffer = Buffer.alloc(1024);

// readFileSync allocates 64 kB for each file of unknown size, which triples the cost of a listing.
function readSmallFile(path: string): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    return readBuffer.toString("latin1", 0, readSync(file, readBuffer));
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function listWithPs(): ProcessInfo[] {
  // One option for each column, because some versions of ps take all that follows an `=` for the heading.
  const columns = ["pid", "ppid", "pgid", "state", "time", "lstart", "command"].flatMap((name) => ["-o", `${name}=`]);
  const options = { encoding: "latin1", env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: 2 ** 28 } as const;
  // Without a dash, `e` adds the environment on macOS and on Linux alike, so that this can be tested on both.
  return execFileSync("/bin/ps", ["axeww", ...columns], options)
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
