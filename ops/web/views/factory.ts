import { basename } from "node:path";
import type { Paths } from "../../../config/paths.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { readLedger } from "../../../ledger/reader.ts";

export interface FactoryView {
  project: string;
  running: boolean;
  paused: boolean;
}

export async function buildFactoryView(paths: Paths): Promise<FactoryView> {
  const { paused } = await readLedger(paths.ledger, (ledger) => ledger.factory);
  return { project: basename(paths.checkout), running: (await daemonPid(paths)) !== undefined, paused };
}
