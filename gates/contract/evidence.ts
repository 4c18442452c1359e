import { formatLocation } from "../../common/format.ts";
import type { Violation } from "./contract.ts";

const LINES_PER_RULE = 8;

/** Lists only a few violations of each rule, so that a thousand stray files do not crowd out one secret. */
export function formatViolations(violations: Violation[]): string {
  const rules = new Set(violations.map(({ rule }) => rule));
  return [...rules]
    .flatMap((rule) => {
      const all = violations.filter((violation) => violation.rule === rule);
      const more = all.length - LINES_PER_RULE;
      return [
        ...all.slice(0, LINES_PER_RULE).map(formatViolation),
        ...(more > 0 ? [`And ${more} more of that kind.`] : []),
      ];
    })
    .map((line) => `- ${line}`)
    .join("\n");
}

function formatViolation({ path, line, message }: Violation): string {
  const place = path === undefined ? "" : `${formatLocation({ file: path, line })} `;
  // A file's name may contain line breaks and terminal escapes.
  return `${place}${message}`.replace(/\p{Cc}/gu, "?");
}
