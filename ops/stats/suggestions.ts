import { dollars } from "../../common/format.ts";
import { TIERS } from "../../config/tiers.ts";
import type { BuilderFigures } from "../../ledger/queries/builders.ts";
import { formatPercent } from "../format/figures.ts";

/** The whole interval of the first-try rate must lie below the first of these, or above the second. */
const WEAK_BELOW = 0.6;
const EASY_ABOVE = 0.85;
const CHEAPER_BY = 0.8;

/** Suggests another model for a tier. Only the tier's latest model is judged, and never on a small sample. */
export function suggestTierChanges(builders: BuilderFigures[]): string[] {
  const present = TIERS.map(
    (tier) => builders.filter((builder) => builder.tier === tier).sort((a, b) => b.lastUsedAt - a.lastUsedAt)[0],
  );
  return present.flatMap((builder, at) => {
    if (!builder || builder.firstTry.tooFew) return [];
    const { tier, model, tasks, firstTry, usdPerLanded } = builder;
    const record = `${model} lands ${formatPercent(firstTry.share)} of ${tasks} ${tier} tasks at the first try`;
    const isCheaper = (other: BuilderFigures): boolean =>
      usdPerLanded !== null && other.usdPerLanded !== null && other.usdPerLanded < usdPerLanded * CHEAPER_BY;
    const better = builders.find(
      (other) =>
        other.tier === tier &&
        !other.firstTry.tooFew &&
        isCheaper(other) &&
        (other.firstTry.share ?? 0) >= (firstTry.low ?? 0),
    );
    if (better) {
      const mark = builder.cost.estimated || better.cost.estimated ? " (estimated)" : "";
      const costs = `${dollars(better.usdPerLanded ?? 0)} a landing against ${dollars(usdPerLanded ?? 0)}${mark}`;
      return `${record}; ${better.model} lands ${formatPercent(better.firstTry.share)}, for ${costs}. Put ${better.model} first in tiers.${tier}.`;
    }
    if ((firstTry.high ?? 1) < WEAK_BELOW)
      return `${record}. ${tier === "T3" ? "Split these tasks, or put" : "Put"} a stronger model first in tiers.${tier}.`;
    const below = present[at - 1];
    const isUntried = below && !builders.some((other) => other.tier === tier && other.model === below.model);
    if (isUntried && (firstTry.low ?? 0) > EASY_ABOVE && (below.firstTry.low ?? 0) > WEAK_BELOW)
      return `${record}, so ${below.model} may do as well for less. Try it first in tiers.${tier}.`;
    return [];
  });
}
