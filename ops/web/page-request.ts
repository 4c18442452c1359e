import * as z from "zod";

const task = z.string();
export const pageRequestSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("add"), text: z.string() }),
  z.object({ kind: z.literal("retry"), task, note: z.string().optional() }),
  z.object({ kind: z.literal("approve"), task }),
  z.object({ kind: z.literal("cancel"), task }),
  z.object({ kind: z.literal("revert"), task }),
  z.object({ kind: z.literal("rate"), task, worthIt: z.boolean() }),
  z.object({ kind: z.literal("verdict"), question: z.string(), verdict: z.string() }),
  z.object({ kind: z.literal("pause") }),
  z.object({ kind: z.literal("resume") }),
]);

/** What a button of the page asks for. */
export type PageRequest = z.output<typeof pageRequestSchema>;
