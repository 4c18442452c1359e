import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { heading, median, row, ScratchRepository } from "./scratch-repository.ts";

const TASKS = 10;
/** 2,000 packages of 20 files, with 12,500 bytes each. */
const SETUP = `mkdir deps && cd deps && head -c 250000 /dev/zero > ../deps.tmp && for n in $(seq 2000); do
  mkdir $n && split -b 12500 ../deps.tmp $n/; done && rm ../deps.tmp`;

/** How long a gate waits for a warm worktree, and how long the worktree is inspected after it. */
export async function benchGateStart(): Promise<string[]> {
  const lineOf = (index: number) => `- [ ] Write t${index} id:t${index}${index > 0 ? ` after:t${index - 1}` : ""}\n`;
  const repo = new ScratchRepository({
    files: 20_000,
    backlog: Array.from({ length: TASKS }, (_, index) => lineOf(index)).join(""),
    builder: 'echo "$id" >> src/m0/f0.js; echo "$id" > "src/m1/$id.js"',
    config: { lanes: 1, setup: SETUP, gates: { test: "date +%s%3N" } },
  });
  try {
    await once(repo.nightmill("run", "--until-idle"), "exit");
    const runs = repo
      .readLedger((ledger) => ledger.latest("gate.finished", -1))
      .filter(({ reused }) => reused)
      .map(({ at, durationMs, log }) => {
        const ranAt = Number(readFileSync(log, "utf8"));
        return { before: ranAt - (at - durationMs), after: at - ranAt };
      });
    const figures = (part: "before" | "after") => {
      const times = runs.map((run) => run[part]);
      return [`${median(times)} ms`, `${Math.max(...times)} ms`];
    };
    return [
      ...heading(`20,000 files and 500 MB installed, ${runs.length} gate runs`, "Median", "Longest", "Target"),
      row("Until the gate's command starts", ...figures("before"), "300 ms"),
      row("After it, to find what it wrote", ...figures("after"), ""),
    ];
  } finally {
    rmSync(repo.root, { recursive: true, force: true });
  }
}
