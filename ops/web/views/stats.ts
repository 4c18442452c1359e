import type { Places } from "../../../config/places.ts";
import type { LedgerFacts } from "../../facts.ts";
import type { Sheet } from "../../morning/sheet.ts";
import { type Stats, statsOf } from "../../morning/stats.ts";
import { statsSheet } from "../../morning/stats-sheet.ts";

export interface StatsView {
  stats: Stats;
  sheet: Sheet;
}

export async function statsView(facts: LedgerFacts, places: Places, since?: string): Promise<StatsView> {
  const stats = await statsOf(facts, places, { since });
  return { stats, sheet: statsSheet(stats) };
}
