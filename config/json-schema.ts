import * as z from "zod";
import { configSchema } from "./schema.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** zod cannot say which short forms a `preprocess` step accepts, so each step is tried with a sample of each form. */
const SHORT_FORMS: [sample: unknown, schema: JsonSchema][] = [
  ["any text", { type: "string" }],
  ["desktop", { const: "desktop" }],
];

/** The JSON Schema of the config file, short forms included, for editors. */
export function configJsonSchema(): JsonSchema {
  return z.toJSONSchema(configSchema, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type !== "pipe" || def.in._zod.def.type !== "transform" || jsonSchema.type === "string") return;
      const short = SHORT_FORMS.find(([sample]) => z.safeParse(zodSchema, sample).success)?.[1];
      if (!short) return;
      const { description, ...long } = jsonSchema;
      for (const key of Object.keys(long)) delete jsonSchema[key];
      jsonSchema.anyOf = [long, short];
    },
  });
}

/** A node without its short form. */
export const longForm = (node: JsonSchema): JsonSchema =>
  node.anyOf?.find(({ type }) => type === "object" || type === "array") ?? node;
