// npm run soak [-- tasks kills seed]. It needs a mount namespace of its own, in which it makes a disk that it can fill.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { processesWith } from "../tests/support/processes.ts";
import { backlogOf, median, memoryMb, ScratchRepository } from "./scratch-repository.ts";

const [tasks = 2000, kills = 200, seed = 1] = process.argv.slice(2).map(Number);
const IDLE_SECONDS = 120;
/** Tasks added for the last daemon, whose memory and handles are watched. */
const EXTRA_TASKS = 1000;

// One task in ten is red at first. Each run leaves a file of its own, and a process in a session of its own.
const builder = `sleep 0.2; mkdir -p "made/$id"; file=$(mktemp "made/$id/XXXXXX") || exit 1; echo "$file" >> "$MARKS/written"; setsid sleep 600 &
case "$id $NIGHTMILL_ATTEMPT" in *"7 1") touch red ;; *) rm -f red ;; esac`;
const repo = new ScratchRepository({ files: 50, backlog: backlogOf(tasks), builder, config: {} });
const marks = join(repo.root, "marks");
const config = {
  lanes: 4,
  agents: { scripted: { command: join(repo.bin, "claude") } },
  gates: { test: 'test ! -e red && git rev-parse "HEAD^{tree}" >> "$MARKS/green"' },
  sandbox: { writable: [marks], env: ["MARKS"] },
};
writeFileSync(join(repo.checkout, "nightmill.yaml"), JSON.stringify(config));
Object.assign(repo.env, { MARKS: marks });
for (const folder of [marks, repo.home]) mkdirSync(folder);
execFileSync("mount", ["-t", "tmpfs", "-o", "size=900m", "tmpfs", repo.home]);
repo.git(repo.remote, "config", "receive.denyNonFastForwards", "true");
writeFileSync(join(repo.remote, "hooks/update"), `#!/bin/sh\ngit rev-parse "$3^{tree}" >> ${marks}/pushed\n`, {
  mode: 0o755,
});

const lines = (text: string): string[] => text.split("\n").filter(Boolean);
const marked = (name: string): string[] => lines(readFileSync(join(marks, name), "utf8"));
const landed = (): string[] =>
  lines(repo.git(repo.remote, "log", "--format=%(trailers:key=Nightmill-Task,valueonly)", "main"));

async function kill(daemon: ChildProcess): Promise<void> {
  if (daemon.exitCode === null && daemon.kill("SIGKILL")) await once(daemon, "exit");
}

/** Each injects a failure, and returns a function that ends it. */
const FAILURES: Record<string, () => () => void> = {
  "vanishing remote": () => {
    renameSync(repo.remote, `${repo.remote}.away`);
    return () => renameSync(`${repo.remote}.away`, repo.remote);
  },
  "full disk": () => {
    const ballast = join(repo.home, "ballast");
    spawnSync("dd", ["if=/dev/zero", `of=${ballast}`, "bs=1M"]);
    return () => rmSync(ballast);
  },
};

const startedAt = Date.now();
const failures = Object.values(FAILURES);
const delays = fc.sample(fc.noBias(fc.integer({ min: 0, max: 900 })), { seed, numRuns: kills });
for (const [round, delayMs] of delays.entries()) {
  const daemon = repo.nightmill("run");
  // Three daemons in four first land their share, so that the kills are spread over all of the work.
  const share = round % 4 === 0 ? 0 : Math.round((tasks * (round + 1)) / kills);
  for (let waits = 0; Number(repo.git(repo.remote, "rev-list", "--count", "main")) <= share; waits++) {
    assert(waits < 1000 && daemon.exitCode === null, `Stuck in round ${round}; see ${repo.root}`);
    await sleep(200);
  }
  await sleep(delayMs);
  const restore = round % 10 === 5 ? failures[Math.floor(round / 10) % failures.length]?.() : undefined;
  if (restore) await sleep(1500);
  await kill(daemon);
  restore?.();
}
console.log(
  `${landed().length} of ${tasks} landed under ${kills} kills, in ${Math.round((Date.now() - startedAt) / 1000)} s`,
);

// One daemon lands the rest, and has to survive each failure without a restart.
writeFileSync(join(repo.checkout, "BACKLOG.md"), backlogOf(tasks + EXTRA_TASKS));
const daemon = repo.nightmill("run");
await sleep(2000);
for (const failure of failures) {
  const restore = failure();
  await sleep(3000);
  restore();
  await sleep(8000);
}
const samples: { rssMb: number; handles: number }[] = [];
for (let count = landed().length, stalls = 0; count < tasks + EXTRA_TASKS; await sleep(1000)) {
  const now = landed().length;
  stalls = now > count ? 0 : stalls + 1;
  count = now;
  assert(stalls < 200 && daemon.exitCode === null, `Stuck at ${count} landings; see ${repo.root}`);
  // A daemon that is still waiting out a failure uses less memory than one at work, so it is not sampled.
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

const green = new Set(marked("green"));
const onBranch = new Set(lines(repo.git(repo.remote, "ls-tree", "-r", "--name-only", "main")));
const early = samples.slice(0, samples.length / 3);
const late = samples.slice(-samples.length / 3);
const trend = (field: "rssMb" | "handles") =>
  [early, late].map((part) => Math.round(median(part.map((sample) => sample[field]))));
const [rssEarly = 0, rssLate = 0] = trend("rssMb");
const [handlesEarly = 0, handlesLate = 0] = trend("handles");
const wrong = {
  "landed twice": landed().length - new Set(landed()).size,
  "not landed": tasks + EXTRA_TASKS - new Set(landed()).size,
  "files lost": marked("written").filter((file) => !onBranch.has(file)).length,
  "heads not gated": marked("pushed").filter((tree) => !green.has(tree)).length,
  "stray processes": processesWith(repo.root).length,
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
  `See ${repo.root}`,
);
assert(rssLate < rssEarly * 1.15 && handlesLate < handlesEarly + 20, "Memory or handles grow");
assert(idlePercent < 0.1, "The idle daemon is not idle");
execFileSync("umount", [repo.home]);
rmSync(repo.root, { recursive: true });
