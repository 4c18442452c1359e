import { join } from "node:path";

let logsNamed = 0;

/** A new log file, in a task's own folder or in a shared one, which no task id can name. */
export function newLogFile(logs: string, owner: { task: string } | "gates" | "deploys", step: string): string {
  const folder = typeof owner === "string" ? owner : join("tasks", owner.task);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  logsNamed += 1;
  return join(logs, folder, `${time}-${process.pid}.${logsNamed}-${step.replace(/[^\w.-]+/g, "-").slice(0, 40)}.log`);
}
