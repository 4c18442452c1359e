import { loadConfig } from "../config/load.ts";
import type { Places } from "../config/places.ts";
import type { Facts } from "../daemon/plan/world.ts";
import { readWanted } from "../daemon/wanted/wanted.ts";
import { type LedgerReader, readLedger } from "../ledger/reader.ts";

export interface LedgerFacts extends Facts {
  records: LedgerReader;
}

/** Reads what the daemon decides by, whether or not it runs. */
export function withFacts<Result>(places: Places, read: (facts: LedgerFacts) => Result): Promise<Awaited<Result>> {
  const config = loadConfig(places.checkout);
  return readLedger(places.ledger, async (records): Promise<Awaited<Result>> => {
    const wanted = await readWanted(places, config, records);
    return await read({ now: Date.now(), config, wanted, records });
  });
}
