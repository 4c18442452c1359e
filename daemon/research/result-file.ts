import { parseDocument, stringify } from "yaml";
import * as z from "zod";
import type { Classification, DataRun } from "../../ledger/events/research.ts";
import { measurementSchema } from "./measurement.ts";

const runs = z.array(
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

const schema = z.object({ preregistration: z.object({ commit: z.string().regex(/^[0-9a-f]{40,64}$/) }), runs });

/** A round's result as it lands on the branch, with every run so far. The last one is that which was classified. */
export function resultText(
  preregistration: { sha256: string; commit: string },
  result: Classification,
  all: DataRun[],
): string {
  const dated = all.map((run) => ({ ...run, startedAt: new Date(run.startedAt).toISOString() }));
  return stringify({ ...result, preregistration, runs: dated });
}

/** Nothing if the file has been spoiled by hand. */
export const readResult = (text: string): z.output<typeof schema> | undefined =>
  schema.safeParse(parseDocument(text).toJS()).data;
