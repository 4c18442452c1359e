import type { ReplayedTask } from "./files.ts";

/**
 * How long the tasks take if nothing but lanes and dependencies holds them up. They start in order, each is built once,
 * and lands one gate run after its builder ends.
 */
export function leastSeconds(
  tasks: ReplayedTask[],
  lanes: number,
  builderSeconds: number,
  gateSeconds: number,
): number {
  const freeAt = Array.from({ length: lanes }, () => 0);
  const landsAt = new Map<number, number>();
  for (let waiting = tasks; waiting.length > 0; ) {
    const lane = freeAt.indexOf(Math.min(...freeAt));
    const starts = waiting.map(({ after }) =>
      Math.max(freeAt[lane] ?? 0, ...after.map((other) => landsAt.get(other) ?? Number.POSITIVE_INFINITY)),
    );
    const start = Math.min(...starts);
    const next = waiting[starts.indexOf(start)] as ReplayedTask;
    const end = start + next.effort * builderSeconds;
    freeAt[lane] = end;
    landsAt.set(next.number, end + gateSeconds);
    waiting = waiting.filter((task) => task !== next);
  }
  return Math.max(...landsAt.values());
}
