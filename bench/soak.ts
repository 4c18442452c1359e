// npm run soak [-- tasks kills seed]. It needs a mount namespace of its own, in which it makes a disk that it can fill.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { processesWith } from "../tests/support/processes.ts";
import { backlogOf, median, memoryMb, Site } from "./scratch-repository.ts";

const [tasks = 2000, kills = 200, seed = 1] = process.argv.slice(2).map(Number);
const IDLE_SECONDS = 120;
/** Tasks added for the last daemon, whose memory and handles are watched. */
const MORE = 1000;

// One task in ten is red at first. Each turn leaves a file of its own, and a process in a session of its own.
const builder = `sleep 0.2; mkdir -p "made/$id"; turn=$(mktemp "made/$id/XXXXXX") || exit 1; echo "$turn" >> "$MARKS/written"; setsid sleep 600 &
case "$id $NIGHTMILL_ATTEMPT" in *"7 1") touch red ;; *) rm -f red ;; esac`;
const site = new Site({ files: 50, backlog: backlogOf(tasks), builder, config: {} });
const marks = join(site.root, "marks");
const config = {
  lanes: 4,
  agents: { scripted: { command: join(site.bin, "claude") } },
  gates: { test: 'test ! -e red && git rev-parse "HEAD^{tree}" >> "$MARKS/green"' },
  sandbox: { writable: [marks], env: ["MARKS"] },
};
writeFileSync(join(site.checkout, "nightmill.yaml"), JSON.stringify(config));
Object.assign(site.env, { MARKS: marks });
for (const folder of [marks, site.home]) mkdirSync(folder);
execFileSync("mount", ["-t", "tmpfs", "-o", "size=900m", "tmpfs", site.home]);
site.git(site.remote, "config", "receive.denyNonFastForwards", "true");
writeFileSync(join(site.remote, "hooks/update"), `#!/bin/sh\ngit rev-parse "$3^{tree}" >> ${marks}/pushed\n`, {
  mode: 0o755,
});

const lines = (text: string): string[] => text.split("\n").filter(Boolean);
const marked = (name: string): string[] => lines(readFileSync(join(marks, name), "utf8"));
const landed = (): string[] =>
  lines(site.git(site.remote, "log", "--format=%(trailers:key=Nightmill-Task,valueonly)", "main"));

async function kill(daemon: ChildProcess): Promise<void> {
  if (daemon.exitCode === null && daemon.kill("SIGKILL")) await once(daemon, "exit");
}

/** Each starts a fault, and returns how to end it. */
const FAULTS: Record<string, () => () => void> = {
  "vanishing remote": () => {
    renameSync(site.remote, `${site.remote}.away`);
    return () => renameSync(`${site.remote}.away`, site.remote);
  },
  "full disk": () => {
    const ballast = join(site.home, "ballast");
    spawnSync("dd", ["if=/dev/zero", `of=${ballast}`, "bs=1M"]);
    return () => rmSync(ballast);
  },
};

const startedAt = Date.now();
const faults = Object.values(FAULTS);
const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 900 })), { seed, numRuns: kills });
for (const [round, delayMs] of delays.entries()) {
  const daemon = site.nightmill("run");
  // Three daemons in four first land their share, so that the kills are spread over all of the work.
  const share = round % 4 === 0 ? 0 : Math.round((tasks * (round + 1)) / kills);
  for (let waits = 0; Number(site.git(site.remote, "rev-list", "--count", "main")) <= share; waits++) {
    assert(waits < 1000 && daemon.exitCode === null, `Stuck in round ${round}; see ${site.root}`);
    await sleep(200);
  }
  await sleep(delayMs);
  const mend = round % 10 === 5 ? faults[Math.floor(round / 10) % faults.length]?.() : undefined;
  if (mend) await sleep(1500);
  await kill(daemon);
  mend?.();
}
console.log(
  `${landed().length} of ${tasks} landed under ${kills} kills, in ${Math.round((Date.now() - startedAt) / 1000)} s`,
);

// One daemon lands the rest, and has to come through each fault without a restart.
writeFileSync(join(site.checkout, "BACKLOG.md"), backlogOf(tasks + MORE));
const daemon = site.nightmill("run");
await sleep(2000);
for (const fault of faults) {
  const mend = fault();
  await sleep(3000);
  mend();
  await sleep(8000);
}
const samples: { rssMb: number; handles: number }[] = [];
for (let [count, stalls] = [landed().length, 0]; count < tasks + MORE; await sleep(1000)) {
  const now = landed().length;
  [count, stalls] = [now, now > count ? 0 : stalls + 1];
  assert(stalls < 200 && daemon.exitCode === null, `Stuck at ${count} landings; see ${site.root}`);
  // While it waits out a fault it has not begun, and holds less than any daemon at work.
  if (stalls === 0)
    samples.push({ rssMb: memoryMb(daemon.pid, "VmRSS"), handles: readdirSync(`/proc/${daemon.pid}/fd`).length });
}
await sleep(30_000);
const cpuTicks = () =>
  (readFileSync(`/proc/${daemon.pid}/stat`, "utf8").split(") ")[1] ?? "")
    .split(" ")
    .slice(11, 15)
    .reduce((sum, ticks) => sum + Number(ticks), 0);
const ticksBefore = cpuTicks();
await sleep(IDLE_SECONDS * 1000);
const idlePercent = (cpuTicks() - ticksBefore) / IDLE_SECONDS;
const peakMb = memoryMb(daemon.pid, "VmHWM");
await kill(daemon);
await sleep(2000);

const [green, onBranch] = [
  new Set(marked("green")),
  new Set(lines(site.git(site.remote, "ls-tree", "-r", "--name-only", "main"))),
];
const [early, late] = [samples.slice(0, samples.length / 3), samples.slice(-samples.length / 3)];
const trend = (field: "rssMb" | "handles") =>
  [early, late].map((part) => Math.round(median(part.map((sample) => sample[field]))));
const [[rssEarly = 0, rssLate = 0], [handlesEarly = 0, handlesLate = 0]] = [trend("rssMb"), trend("handles")];
const wrong = {
  "landed twice": landed().length - new Set(landed()).size,
  "not landed": tasks + MORE - new Set(landed()).size,
  "files lost": marked("written").filter((file) => !onBranch.has(file)).length,
  "heads not gated": marked("pushed").filter((tree) => !green.has(tree)).length,
  "stray processes": processesWith(site.root).length,
};
console.log(
  Object.entries(wrong)
    .map(([what, count]) => `${count} ${what}`)
    .join(", "),
);
console.log(
  `First and last third of the last daemon's work: ${rssEarly} and ${rssLate} MB, ${handlesEarly} and ${handlesLate} file handles`,
);
console.log(`Its peak memory: ${Math.round(peakMb)} MB`);
console.log(`Idle for ${IDLE_SECONDS} s, children included: ${idlePercent.toFixed(3)}% of a core`);
assert(
  Object.values(wrong).every((count) => count === 0),
  `See ${site.root}`,
);
assert(rssLate < rssEarly * 1.15 && handlesLate < handlesEarly + 20, "Memory or handles grow");
assert(idlePercent < 0.1, "The idle daemon is not idle");
execFileSync("umount", [site.home]);
rmSync(site.root, { recursive: true });
