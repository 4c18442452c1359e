import { digest } from "../../common/digest.ts";
import type { Config } from "../../config/config.ts";

const digests = new WeakMap<Config, string>();

/** Changes whenever the config would judge a change differently, so that work which waits is judged again. */
export function rulesDigest(config: Config): string {
  const { protect, review, gates, setup, deploy, backlog } = config;
  const known = digests.get(config) ?? digest(protect, review.zones, gates, setup, deploy, backlog);
  digests.set(config, known);
  return known;
}
