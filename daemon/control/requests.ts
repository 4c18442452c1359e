/** Answers that need only the ledger, so that they can be given while no daemon runs. */
export type Decision =
  | { kind: "retry"; task: string; note?: string; fresh?: boolean }
  | { kind: "cancel" | "approve"; task: string }
  | { kind: "rate"; task: string; worthIt: boolean }
  | { kind: "verdict"; question: string; verdict: string; note?: string }
  | { kind: "pause" | "resume" };

/** Work for the gates and the queue. With no daemon running, the factory opens for it alone. */
export type Errand =
  { kind: "check" | "check-base" | "deploy" } | { kind: "land"; branch?: string } | { kind: "revert"; task: string };

/** These mean something only to a running daemon. */
export type Order = { kind: "stop"; now?: boolean } | { kind: "reload" | "config" } | { kind: "added"; task: string };

/** All that answers from inside a lane. */
export type BuilderRequest =
  { kind: "check" } | { kind: "note"; text: string } | { kind: "job"; command: string; repeatable?: boolean };

export type Request = Decision | Errand | Order | BuilderRequest;

export interface Reply {
  /** The command's exit code. */
  exit: 0 | 1 | 2;
  text: string;
}

export const DESK_VARIABLE = "NIGHTMILL_SOCKET";

export const isDecision = (request: Request): request is Decision =>
  ["retry", "cancel", "approve", "rate", "verdict", "pause", "resume"].includes(request.kind);
