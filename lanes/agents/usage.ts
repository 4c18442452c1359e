import type { Usage } from "../../ledger/events/agent-run.ts";

const FIGURES = ["inputTokens", "cachedTokens", "outputTokens", "costUsd"] as const;

/** A figure that no part has stays unknown. */
export function addUsage(parts: Usage[]): Usage {
  const sum: Usage = {};
  for (const figure of FIGURES) {
    const known = parts.flatMap((part) => part[figure] ?? []).filter(Number.isFinite);
    if (known.length > 0) sum[figure] = known.reduce((total, amount) => total + amount);
  }
  return sum;
}
