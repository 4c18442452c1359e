import { hash } from "node:crypto";

/** Changes whenever any of the parts does. */
export const digest = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 32);
