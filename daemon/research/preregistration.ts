import { hash } from "node:crypto";
import { parse } from "yaml";
import * as z from "zod";
import { messageOf } from "../../common/errors.ts";
import type { Preregistration } from "../../ledger/events/research.ts";

const CHARACTERS_MAX = 20_000;

const sentence = z.string("must be a sentence").trim().min(1, "must not be empty");
const ABOVE_ZERO = "must be a number above zero, in the metric's unit; `direction` gives the sign";
const between = (least: number, most: number) => {
  const message = `must be a number from ${least} to ${most}`;
  return z.number(message).min(least, message).max(most, message);
};

const schema = z.strictObject({
  hypothesis: sentence,
  metric: sentence,
  direction: z.enum(["increase", "decrease"], "must be `increase` or `decrease`"),
  smallest_effect: z.number(ABOVE_ZERO).positive(ABOVE_ZERO),
  alpha: between(1e-9, 0.2),
  power: between(0.5, 0.999).default(0.8),
  checks: z
    .record(
      z.string().regex(/^[a-z][\w-]*$/i),
      z.strictObject(
        { passes_if: sentence, otherwise: sentence },
        "must have `passes_if` and `otherwise`, and no more",
      ),
      "must map one-word names to `passes_if` and `otherwise`",
    )
    .refine((checks) => Object.keys(checks).length > 0, "needs at least one validity check"),
});

/** The rule that a text states, or all that keeps it from being one. */
export function readPreregistration(text: string): { rule?: Preregistration; problems: string[] } {
  if (text.length > CHARACTERS_MAX) return { problems: [`is past the limit of ${CHARACTERS_MAX} characters`] };
  try {
    const { data, error } = schema.safeParse(parse(text, { logLevel: "error" }) ?? {});
    const problems = error?.issues.map(({ path, message }) =>
      path.length > 0 ? `${path.join(".")} ${message}` : message,
    );
    return { rule: data, problems: problems ?? [] };
  } catch (error) {
    return { problems: [`is not YAML: ${messageOf(error).split("\n", 1)[0]}`] };
  }
}

/** As `sha256sum` prints it. */
export const hashOf = (text: string): string => hash("sha256", text);
