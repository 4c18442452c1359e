// Apart from the schemas, so that a command which only sends a request does not load zod.
import type { LedgerCommand, Request } from "./requests.ts";

const LEDGER_COMMANDS: Record<LedgerCommand["kind"], true> = {
  retry: true,
  cancel: true,
  approve: true,
  rate: true,
  verdict: true,
  pause: true,
  resume: true,
};

export const isLedgerCommand = (request: Request): request is LedgerCommand => request.kind in LEDGER_COMMANDS;
