import type { CallEnded } from "../events/agent.ts";
import type { LedgerReader } from "../reader.ts";
import type { Period } from "./period.ts";
import { type Spend, totalCost } from "./spend.ts";

/** Adds the runs that have no end in the ledger yet: they are under way, or their daemon was killed. */
export function withOpenRuns(ended: Spend[], ledger: LedgerReader, { from, to }: Period): Spend[] {
  const [last] = ledger.latest("call.progressed", 1);
  if (!last || last.at < from || last.at > to) return ended;
  const byModel = new Map<string, Spend>();
  for (const spend of [...ended, ...Object.values(ledger.factory.openCalls).map(spendOf)]) {
    const key = `${spend.pool} ${spend.model}`;
    const known = byModel.get(key);
    const tokens = (known?.tokens ?? 0) + (spend.tokens ?? 0) || null;
    byModel.set(key, known ? { ...known, ...totalCost([known, spend]), tokens } : spend);
  }
  return [...byModel.values()];
}

function spendOf(run: CallEnded): Spend {
  const { agent, model = agent, pool, inputTokens, cachedTokens = 0, outputTokens = 0, costUsd = null, metered } = run;
  return {
    model,
    pool,
    calls: 1,
    tokens: inputTokens === undefined ? null : inputTokens + cachedTokens + outputTokens,
    usd: metered === false ? null : costUsd,
    listUsd: metered === false ? costUsd : null,
    unpriced: Number(costUsd === null),
    estimated: Number(run.estimated === true),
  };
}
