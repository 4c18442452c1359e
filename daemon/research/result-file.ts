import { parseDocument, stringify } from "yaml";
import { z } from "zod";
import type { Classification, DataRun } from "../../ledger/research-events.ts";
import { measurementSchema } from "./measurement.ts";

const runsSchema = z.array(
  z.object({
    number: z.int(),
    task: z.string(),
    command: z.string(),
    commit: z.string(),
    startedAt: z.iso.datetime().transform(Date.parse),
    outcome: z.enum(["passed", "failed", "cut-short"]).optional(),
    measurement: measurementSchema.optional(),
  }),
);

/** A round's result as it lands on the branch, with every run so far. The last one is that which was classified. */
export function resultText(hash: string, result: Classification, runs: DataRun[]): string {
  const dated = runs.map((run) => ({ ...run, startedAt: new Date(run.startedAt).toISOString() }));
  return stringify({ ...result, preregistration: `sha256:${hash}`, runs: dated });
}

/** None if the file has been spoiled by hand. */
export const runsIn = (text: string): DataRun[] => runsSchema.safeParse(parseDocument(text).toJS()?.runs).data ?? [];
