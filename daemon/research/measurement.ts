import { parseDocument } from "yaml";
import * as z from "zod";
import type { Measurement } from "../../ledger/events/research.ts";

const number = z.number().nullable().catch(null);

export const measurementSchema = z.object({
  estimate: number,
  se: number,
  n: number,
  df: number.optional(),
  // Only a plain `true` passes a check.
  checks: z.record(z.string(), z.boolean().catch(false)).catch({}),
});

/** The JSON object with which an analysis's output ends, on one line or on several. */
export function readMeasurement(output: string): Measurement | undefined {
  const start = `\n${output}`.lastIndexOf("\n{");
  if (start < 0) return undefined;
  // Read as YAML, of which JSON is a part, since Python prints a NaN that JSON does not have.
  const document = parseDocument(output.slice(start, output.lastIndexOf("}") + 1));
  if (document.errors.length > 0) return undefined;
  try {
    return measurementSchema.safeParse(document.toJS()).data;
  } catch {
    // An alias that leads nowhere.
    return undefined;
  }
}
