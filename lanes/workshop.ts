import { join } from "node:path";
import type { Config } from "../config/config.ts";
import type { Paths } from "../config/paths.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Clone } from "./git/clone.ts";
import type { Sandbox } from "./process/process.ts";

/** What every step works with. `config` and `sandbox` are replaced by a reload, so read them when needed. */
export interface Workshop {
  config: Config;
  sandbox: Sandbox;
  readonly paths: Paths;
  readonly ledger: Ledger;
  readonly clone: Clone;
}

let logsNamed = 0;

/** A new log file, in a task's own folder or in one of the factory's, which no task id can name. */
export function newLogFile({ logs }: Paths, owner: { task: string } | "gates" | "deploys", step: string): string {
  const folder = typeof owner === "string" ? owner : join("tasks", owner.task);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  logsNamed += 1;
  return join(logs, folder, `${time}-${process.pid}.${logsNamed}-${step.replace(/[^\w.-]+/g, "-").slice(0, 40)}.log`);
}
