import { type ChildProcess, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { packageFile } from "../common/package-files.ts";
import type { ScratchRepository } from "./scratch-repository.ts";

export const hasRalphy = spawnSync("sh", ["-c", "command -v ralphy"]).status === 0;

export function startSerialLander(
  repo: ScratchRepository,
  { lanes, gate, setup = "", tries = 1 }: { lanes: number; gate: string; setup?: string; tries?: number },
): ChildProcess {
  const builder = join(repo.bin, "claude");
  return repo.spawn(packageFile("bench/serial-lander.sh"), String(lanes), builder, gate, setup, String(tries));
}

/** From Markdown it takes one task at a time. A group in YAML runs side by side, after the groups before it. */
export function startRalphy(
  repo: ScratchRepository,
  lanes: number,
  tasks: { number: number; after: number[] }[],
): ChildProcess {
  const groups = new Map<number, number>();
  for (const { number, after } of tasks)
    groups.set(number, 1 + Math.max(0, ...after.map((other) => groups.get(other) ?? 0)));
  const listed = [...groups]
    .sort(([, a], [, b]) => a - b)
    .map(([number, group]) => ({ title: `Write t${number}`, completed: false, parallel_group: group }));
  writeFileSync(join(repo.root, "tasks.yaml"), stringify({ tasks: listed }));
  return repo.spawn("ralphy", "--claude", "--yaml", "../tasks.yaml", "--parallel", "--max-parallel", String(lanes));
}
