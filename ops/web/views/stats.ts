import type { Paths } from "../../../config/paths.ts";
import type { DocumentModel } from "../../document/model.ts";
import { buildStatsDocument } from "../../stats/document.ts";
import { computeStats, type Stats } from "../../stats/stats.ts";
import type { LedgerFacts } from "../../status/facts.ts";

export interface StatsView {
  stats: Stats;
  content: DocumentModel;
}

export async function buildStatsView(facts: LedgerFacts, paths: Paths, since?: string): Promise<StatsView> {
  const stats = await computeStats(facts, paths, { since });
  return { stats, content: buildStatsDocument(stats) };
}
