import { inScope } from "../../backlog/scope.ts";
import type { Config } from "../../config/config.ts";
import type { ReviewReason } from "./contract.ts";

/** One reason for each path that lies in a review zone; a critical zone counts before any other. */
export function zoneReasons(paths: string[], { review }: Config): ReviewReason[] {
  const zones = review.zones
    .map((zone) => ({ ...zone, holds: inScope([zone.path]) }))
    .sort((a, b) => Number(b.critical) - Number(a.critical));
  return paths.flatMap((path) => {
    const zone = zones.find(({ holds }) => holds(path));
    return zone ? { kind: "zone", path, message: `is in the review zone ${zone.path}`, critical: zone.critical } : [];
  });
}
