import { digest } from "../../common/digest.ts";
import type { Config } from "../../config/config.ts";

const digests = new WeakMap<Config, string>();

/** A hash of the config keys that the contract depends on. When it changes, waiting work is checked again. */
export function rulesDigest(config: Config): string {
  const { protect, review, gates, setup, services, deploy, backlog } = config;
  const known =
    digests.get(config) ?? digest(protect, review.zones, review.unproven, gates, setup, services, deploy, backlog);
  digests.set(config, known);
  return known;
}
