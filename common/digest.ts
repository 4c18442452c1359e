import { hash } from "node:crypto";

/** 32 hex digits of the SHA-256 of the parts as JSON, so it changes whenever any part does. */
export const digest = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 32);
