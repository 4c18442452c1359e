import logUpdate from "log-update";
import { plural } from "../../common/format.ts";
import type { DaemonView } from "../../daemon/daemon.ts";
import { holdsLane } from "../../daemon/plan/step.ts";
import { formatElapsed } from "../format/time.ts";
import { oneLine } from "../terminal/print.ts";
import { truncate } from "../terminal/table.ts";

/** Keeps the lanes at the foot of a terminal. Hide it to print above it. */
export function showLanes(daemon: DaemonView): Record<"draw" | "hide" | "close", () => void> {
  const fitted = (line: string): string => truncate(line, process.stdout.columns - 1 || 79);
  const draw = (): void => logUpdate(renderBoard(daemon).map(fitted).join("\n"));
  const ticker = setInterval(draw, 1000);
  const close = (): void => {
    clearInterval(ticker);
    logUpdate.clear();
    logUpdate.done();
  };
  return { draw, hide: () => logUpdate.clear(), close };
}

function renderBoard(daemon: DaemonView): string[] {
  const { host, records: ledger } = daemon.facts();
  const builds = daemon.runningSteps().filter(holdsLane);
  const lanes = Array.from({ length: host.lanes }, (_, index) => {
    const build = builds.find(({ lane }) => lane === index + 1);
    const doing =
      build &&
      `${formatElapsed(ledger.task(build.task.id)?.updatedAt ?? null).padEnd(7)} ${build.agent.name}: ${build.task.title}`;
    return `lane ${index + 1}  ${oneLine(doing ?? `idle: ${ledger.factory.idle?.cause ?? "starting"}`)}`;
  });
  const count = (...states: string[]) => ledger.unfinished().filter(({ state }) => states.includes(state.kind)).length;
  const flow = `${count("checking", "reviewing")} in checks or review, ${count("queued")} queued, ${plural(count("job"), "job")}, ${count("held")} held`;
  return ["", ...lanes, `${flow}. Ctrl-C stops, and keeps the work.`];
}
