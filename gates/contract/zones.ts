import { createScopeMatcher } from "../../backlog/scope.ts";
import type { Config } from "../../config/config.ts";
import type { ReviewReason } from "./contract.ts";

/** One reason for each path in a review zone. Where zones overlap, a critical one wins. */
export function findZoneReasons(paths: string[], { review }: Config): ReviewReason[] {
  const zones = review.zones
    .map((zone) => ({ ...zone, contains: createScopeMatcher([zone.path]) }))
    .sort((a, b) => Number(b.critical) - Number(a.critical));
  return paths.flatMap((path) => {
    const zone = zones.find(({ contains }) => contains(path));
    return zone ? { kind: "zone", path, message: `is in the review zone ${zone.path}`, critical: zone.critical } : [];
  });
}
