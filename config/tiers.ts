export const TIERS = ["T1", "T2", "T3"] as const;
export type Tier = (typeof TIERS)[number];

/** The order in which tiers are built, or `file` to ignore them. */
export type RankOrder = readonly Tier[] | "file";
