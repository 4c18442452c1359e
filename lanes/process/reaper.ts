import { spawn } from "node:child_process";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import type { Family } from "./family.ts";
import { markVariables } from "./marks.ts";
import { systemPath } from "./shell.ts";

// `table` prints "pid parent group started" for each live process; `marked` prints the pids whose
// environment or output carries a mark.
const LINUX_TABLE = String.raw`
table() { cat /proc/[0-9]*/stat | awk '{ pid = $1; sub(/.*\) /, ""); if ($1 != "Z") print pid, $2, $4, $20 }'; }
marked() { { grep -laF -e "$1" /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd/[12] | grep -F -e "$1"; } | cut -d/ -f3; }`;
// Start times are not compared here, so a process is known by its mark, its group or its parent.
const PS_TABLE = `
table() { ps -ax -o pid=,ppid=,pgid=,state= | awk '$4 !~ /^Z/ { print $1, $2, $3, 0 }'; }
marked() { all=$(ps -axwwE -o pid=,command=); printf '%s\\n' "$all" | grep -F -e "$1" | awk '{ print $1 }'; }`;

// The rule of Family.members, for when the daemon is gone. It is a shell script because a waiting shell costs
// 1 MB and 1 ms, and a second Node 40 of each. The first round is gentle, so that a push takes its locks with it.
const REAP = String.raw`
trap '' HUP INT TERM
clues=$(tail -n 1)
[ -n "$clues" ] || exit 0
marks=$(printf '%s\n' $clues | sed -n 's/^mark://p')
for round in 1 2 3 4 5 6 7 8 9 10; do
  pids=$(table | awk -v clues="$clues $(printf 'marked:%s ' $(marked "$marks"))" '
    { parent[$1] = $2; group[$1] = $3; started[$1] = $4 }
    END {
      for (n = split(clues, all, " "); n > 0; n--) {
        split(all[n], clue, ":"); pid = clue[2]
        if (clue[1] == "group" && !(pid in started && started[pid] > clue[3] + 2)) groups[pid] = 1
        if (pid in started && (clue[1] == "marked" || clue[1] == "pid" && started[pid] == clue[3])) ours[pid] = 1
      }
      do {
        grew = 0
        for (pid in parent) if (!(pid in ours) && (group[pid] in groups || parent[pid] in ours)) grew = ours[pid] = 1
      } while (grew)
      for (pid in ours) print pid
    }')
  if [ -z "$pids" ]; then [ $round -eq 1 ] || break
  elif [ $round -gt 1 ]; then kill -KILL $pids
  else clues="$clues $(printf 'marked:%s ' $pids)"; kill -TERM $pids; sleep 0.1
  fi
done`;

const families = new Set<Family>();
let reaper: Writable | undefined;
let told = "";

/** Has the family killed if this process dies. Call it again whenever more is known of the family. */
export function guard(family: Family): void {
  families.add(family);
  tell();
}

export function release(family: Family): void {
  if (families.delete(family)) tell();
}

function tell(): void {
  // There, the job object that Node puts its children in ends them.
  if (process.platform === "win32") return;
  const clues = [...families].flatMap((family) => family.clues).join(" ");
  if (reaper && clues === told) return;
  reaper ??= startReaper();
  reaper?.write(`${clues}\n`);
  told = clues;
}

/** The reaper acts when its input closes, which the kernel sees to however this process ends. */
function startReaper(): Writable | undefined {
  const script = (process.platform === "linux" ? LINUX_TABLE : PS_TABLE) + REAP;
  const child = spawn("/bin/sh", ["-c", 'eval "$SCRIPT"', "nightmill-reaper"], {
    cwd: "/",
    env: { PATH: systemPath(), LC_ALL: "C", SCRIPT: script, ...markVariables() },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  const forget = (): void => {
    if (reaper === child.stdin) reaper = undefined;
  };
  child.on("error", forget).on("exit", forget).unref();
  if (!(child.stdin instanceof Socket)) return undefined;
  return child.stdin.on("error", forget).unref();
}
