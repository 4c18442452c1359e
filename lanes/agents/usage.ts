import type { Usage } from "../../ledger/events/agent-run.ts";

const FIELDS = ["inputTokens", "cachedTokens", "outputTokens", "costUsd", "lostUsd"] as const;

/** Sums each field. A field that no part has stays unknown. */
export function addUsage(parts: Usage[]): Usage {
  const sum: Usage = parts.some(({ estimated }) => estimated) ? { estimated: true } : {};
  for (const field of FIELDS) {
    const known = parts.flatMap((part) => part[field] ?? []).filter(Number.isFinite);
    if (known.length > 0) sum[field] = known.reduce((total, amount) => total + amount);
  }
  return sum;
}
