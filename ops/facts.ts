import { loadConfig } from "../config/load.ts";
import type { Places } from "../config/places.ts";
import { UserError } from "../config/user-error.ts";
import { readAddress } from "../daemon/control/address.ts";
import { call } from "../daemon/control/socket.ts";
import type { Facts } from "../daemon/plan/world.ts";
import { readWanted } from "../daemon/wanted/wanted.ts";
import { type LedgerReader, readLedger } from "../ledger/reader.ts";

export interface LedgerFacts extends Facts {
  records: LedgerReader;
  /** Why nightmill.yaml cannot be read, while a daemon goes on with its last good config. */
  configFault?: string;
}

/** Reads what the daemon decides by, whether or not it runs. */
export async function withFacts<Result>(
  places: Places,
  read: (facts: LedgerFacts) => Result,
): Promise<Awaited<Result>> {
  const { config, configFault } = await configInForce(places);
  return readLedger(places.ledger, async (records): Promise<Awaited<Result>> => {
    const wanted = await readWanted(places, config, records);
    return await read({ now: Date.now(), config, configFault, wanted, records });
  });
}

async function configInForce(places: Places): Promise<Pick<LedgerFacts, "config" | "configFault">> {
  try {
    return { config: loadConfig(places.checkout) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const reply = await call(readAddress(places)?.socket, { kind: "config" });
    if (reply?.exit !== 0) throw error;
    return { config: JSON.parse(reply.text), configFault: error.message };
  }
}
