import type { Paths } from "../../../config/paths.ts";
import type { LedgerFacts } from "../../facts.ts";
import type { Sheet } from "../../morning/sheet.ts";
import { type Stats, statsOf } from "../../morning/stats.ts";
import { statsSheet } from "../../morning/stats-sheet.ts";

export interface StatsView {
  stats: Stats;
  sheet: Sheet;
}

export async function statsView(facts: LedgerFacts, paths: Paths, since?: string): Promise<StatsView> {
  const stats = await statsOf(facts, paths, { since });
  return { stats, sheet: statsSheet(stats) };
}
