import type { Paths } from "../../../config/paths.ts";
import type { Sheet } from "../../document/model.ts";
import { statsSheet } from "../../stats/document.ts";
import { type Stats, statsOf } from "../../stats/stats.ts";
import type { LedgerFacts } from "../../status/facts.ts";

export interface StatsView {
  stats: Stats;
  sheet: Sheet;
}

export async function statsView(facts: LedgerFacts, paths: Paths, since?: string): Promise<StatsView> {
  const stats = await statsOf(facts, paths, { since });
  return { stats, sheet: statsSheet(stats) };
}
