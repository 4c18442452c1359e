import * as z from "zod";

const task = z.string();
const note = z.string().optional();
const terms = { agent: z.string(), capUsd: z.number().min(0) };

/** These only record the owner's answer, so they also work while no daemon runs. */
const ledgerCommand = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("retry"), task, note, fresh: z.boolean().optional() }),
  z.object({ kind: z.literal("cancel"), task }),
  z.object({ kind: z.literal("approve"), task, subject: z.string().trim().min(1).optional() }),
  z.object({ kind: z.literal("rate"), task, worthIt: z.boolean() }),
  z.object({ kind: z.literal("verdict"), question: z.string(), verdict: z.string(), note }),
  z.object({ kind: z.literal(["pause", "resume"]) }),
]);

/** These use the gates, the merge queue or an agent. With no daemon running, one starts for that command alone. */
const gateCommand = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal(["check", "check-base", "deploy"]) }),
  z.object({
    kind: z.literal("check-live"),
    agent: z.string(),
    role: z.enum(["builder", "reviewer"]),
    settings: z.string(),
    capUsd: z.number().min(0),
  }),
  z.object({ kind: z.literal("propose"), text: z.string(), name: z.string(), ...terms }),
  z.object({ kind: z.literal("triage"), ...terms }),
  z.object({ kind: z.literal("land"), branch: z.string().optional() }),
  z.object({ kind: z.literal("revert"), task }),
]);

/** These mean something only to a running daemon. */
const daemonCommand = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("stop"), now: z.boolean().optional() }),
  z.object({ kind: z.literal(["reload", "config"]) }),
  z.object({ kind: z.literal("added"), task }),
]);

export const requestSchema = z.discriminatedUnion("kind", [ledgerCommand, gateCommand, daemonCommand]);

export type LedgerCommand = z.output<typeof ledgerCommand>;
export type GateCommand = z.output<typeof gateCommand>;
export type Request = z.output<typeof requestSchema>;
