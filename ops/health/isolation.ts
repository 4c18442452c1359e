import type { Config } from "../../config/config.ts";
import type { Paths } from "../../config/paths.ts";
import { Network } from "../../lanes/network/network.ts";
import type { Sandbox } from "../../lanes/process/process.ts";
import { findOnPath } from "../../lanes/process/programs.ts";
import { findTracer } from "../../lanes/process/trace.ts";
import { findInstallCommand } from "../../lanes/sandbox/bubblewrap.ts";
import { readCopiedFiles } from "../../lanes/workspace/copied-files.ts";
import { recipeOf } from "../../lanes/workspace/workspace.ts";
import { newFactory } from "../../ledger/records/factory.ts";
import { type CheckResult, ok, warning } from "./check-result.ts";

export async function checkLoopback(sandbox: Sandbox, { checkout }: Paths, config: Config): Promise<CheckResult[]> {
  const network = new Network();
  const obstacle = await network.findObstacle(sandbox).finally(() => network.close());
  const rules = { ...recipeOf(config, newFactory()), checkout, copied: readCopiedFiles(checkout, config.copy).texts };
  const ports = network.listWantedPorts({ cwd: checkout }, rules);
  const named = ports.length > 0 ? `\nYour settings name servers on this machine, at port ${ports.join(", ")}` : "";
  if (!obstacle) return [ok("loopback", `each builder, job and gate has its own${named}`)];
  const detail = `shared, because ${obstacle}. Gates that listen take turns, and cannot run while a server of yours has their port${named}`;
  const stopServers = "Stop your dev servers before a night.";
  if (!sandbox.confines || process.platform !== "linux") return [warning("loopback", detail, stopServers)];
  const fix = findOnPath("pasta")
    ? "Check that `pasta --config-net -- true` works; it needs /dev/net/tun and a network interface."
    : `Install pasta: \`${findInstallCommand("passt")}\`.`;
  return [warning("loopback", detail, fix)];
}

export function checkTracer({ setup }: Config): CheckResult[] {
  if (!setup || process.platform !== "linux" || findTracer()) return [];
  const detail = "Without strace it is not known which files `setup` reads, so it runs again for every change";
  return [warning("setup", detail, `Install it: \`${findInstallCommand("strace")}\`.`)];
}
