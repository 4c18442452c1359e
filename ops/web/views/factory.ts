import { basename } from "node:path";
import type { Places } from "../../../config/places.ts";
import { daemonPid } from "../../../daemon/control/address.ts";
import { readLedger } from "../../../ledger/reader.ts";

export interface FactoryView {
  project: string;
  running: boolean;
  paused: boolean;
}

export async function factoryView(places: Places): Promise<FactoryView> {
  const { paused } = await readLedger(places.ledger, (ledger) => ledger.factory);
  return { project: basename(places.checkout), running: (await daemonPid(places)) !== undefined, paused };
}
