import { spawn } from "node:child_process";
import { Socket } from "node:net";
import type { Writable } from "node:stream";
import { markerVariables } from "./markers.ts";
import type { ProcessTree } from "./process-tree.ts";
import { systemPath } from "./shell.ts";

// The reaper is a helper process that kills every running step if the daemon dies.
// In its script, `table` prints "pid parent group started" for each live process, and `marked` prints the pids whose
// environment or output pipe matches a marker.
const LINUX_TABLE = String.raw`
table() { cat /proc/[0-9]*/stat | awk '{ pid = $1; sub(/.*\) /, ""); if ($1 != "Z") print pid, $2, $4, $20 }'; }
marked() { { grep -laF -e "$1" /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd/[12] | grep -F -e "$1"; } | cut -d/ -f3; }`;
// Without /proc, start times are not compared, so a process is identified only by its marker, group or parent.
const PS_TABLE = `
table() { ps ax -o pid= -o ppid= -o pgid= -o state= | awk '$4 !~ /^Z/ { print $1, $2, $3, 0 }'; }
marked() { all=$(ps axeww -o pid= -o command=); printf '%s\\n' "$all" | grep -F -e "$1" | awk '{ print $1 }'; }`;

// Selects the same processes as ProcessTree.listMembers. It is a shell script because an idle shell costs 1 MB and
// 1 ms, and a second Node 40 of each. The first round sends SIGTERM, so that a git push can remove its lock files.
const KILL_SCRIPT = String.raw`
trap '' HUP INT TERM
selectors=$(tail -n 1)
[ -n "$selectors" ] || exit 0
markers=$(printf '%s\n' $selectors | sed -n 's/^mark://p')
for round in 1 2 3 4 5 6 7 8 9 10; do
  pids=$(table | awk -v selectors="$selectors $(printf 'marked:%s ' $(marked "$markers"))" '
    { parent[$1] = $2; group[$1] = $3; started[$1] = $4 }
    END {
      for (n = split(selectors, all, " "); n > 0; n--) {
        split(all[n], selector, ":"); pid = selector[2]
        if (selector[1] == "group" && !(pid in started && started[pid] > selector[3] + 2)) groups[pid] = 1
        if (pid in started && (selector[1] == "marked" || selector[1] == "pid" && started[pid] == selector[3])) ours[pid] = 1
      }
      do {
        grew = 0
        for (pid in parent) if (!(pid in ours) && (group[pid] in groups || parent[pid] in ours)) grew = ours[pid] = 1
      } while (grew)
      for (pid in ours) print pid
    }')
  if [ -z "$pids" ]; then [ $round -eq 1 ] || break
  elif [ $round -gt 1 ]; then kill -KILL $pids
  else selectors="$selectors $(printf 'marked:%s ' $pids)"; kill -TERM $pids; sleep 0.1
  fi
done`;

const trees = new Set<ProcessTree>();
let reaper: Writable | undefined;
let lastSent = "";

/** Has the reaper kill the tree if this process dies. Call it again whenever the tree's selectors change. */
export function registerWithReaper(tree: ProcessTree): void {
  trees.add(tree);
  updateReaper();
}

export function unregisterFromReaper(tree: ProcessTree): void {
  if (trees.delete(tree)) updateReaper();
}

function updateReaper(): void {
  // On Windows, Node puts its children in a job object, which kills them when Node exits.
  if (process.platform === "win32") return;
  const selectors = [...trees].flatMap((tree) => tree.selectors).join(" ");
  if (reaper && selectors === lastSent) return;
  reaper ??= startReaper();
  reaper?.write(`${selectors}\n`);
  lastSent = selectors;
}

/** The reaper acts when its input closes, which the kernel guarantees however this process exits. */
function startReaper(): Writable | undefined {
  const script = (process.platform === "linux" ? LINUX_TABLE : PS_TABLE) + KILL_SCRIPT;
  const child = spawn("/bin/sh", ["-c", 'eval "$SCRIPT"', "nightmill-reaper"], {
    cwd: "/",
    env: { PATH: systemPath(), LC_ALL: "C", SCRIPT: script, ...markerVariables() },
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
