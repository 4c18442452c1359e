import type { Logger } from "pino";

export type Log = Pick<Logger, "debug" | "info" | "warn" | "error">;

const discard = (): void => {};

/**
 * The daemon's diagnostic log, which explains how and why. What happened belongs in the ledger.
 * It discards everything until the daemon opens it, so that other commands do not load pino.
 */
export let log: Log = { debug: discard, info: discard, warn: discard, error: discard };

export function setLogger(logger: Log): void {
  log = logger;
}
