import { UserError } from "../../common/errors.ts";
import { loadConfig } from "../../config/load.ts";
import type { Paths } from "../../config/paths.ts";
import { sendToDaemon } from "../../daemon/control/address.ts";
import { type Facts, factsOf } from "../../daemon/plan/world.ts";
import { readBacklog } from "../../daemon/tasks/sources.ts";
import { type LedgerReader, readLedger } from "../../ledger/reader.ts";

export interface LedgerFacts extends Facts<LedgerReader> {
  /** Why nightmill.yaml cannot be read, while a daemon goes on with its last good config. */
  configError?: string;
}

/** Reads the config, backlog and ledger as the planner sees them, whether or not the daemon runs. */
export async function withFacts<Result>(paths: Paths, read: (facts: LedgerFacts) => Result): Promise<Awaited<Result>> {
  const { config, configError } = await loadActiveConfig(paths);
  return readLedger(paths.ledger, async (records): Promise<Awaited<Result>> => {
    const backlog = await readBacklog({ paths, config, ledger: records });
    return await read({ ...factsOf(config, backlog, records, Date.now()), configError });
  });
}

async function loadActiveConfig(paths: Paths): Promise<Pick<LedgerFacts, "config" | "configError">> {
  try {
    return { config: loadConfig(paths.checkout) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const reply = await sendToDaemon(paths, { kind: "config" });
    if (reply?.exit !== 0) throw error;
    return { config: JSON.parse(reply.text), configError: error.message };
  }
}
