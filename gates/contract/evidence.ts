import { locationOf } from "../../common/phrases.ts";
import type { Violation } from "./contract.ts";

const LINES_PER_RULE = 8;

/** The findings as a few lines for each rule, so that a thousand stray files do not crowd out one secret. */
export function evidenceOf(violations: Violation[]): string {
  const rules = new Set(violations.map(({ rule }) => rule));
  return [...rules]
    .flatMap((rule) => {
      const all = violations.filter((finding) => finding.rule === rule);
      const more = all.length - LINES_PER_RULE;
      return [...all.slice(0, LINES_PER_RULE).map(sentenceOf), ...(more > 0 ? [`And ${more} more of that kind.`] : [])];
    })
    .map((line) => `- ${line}`)
    .join("\n");
}

function sentenceOf({ path, line, message }: Violation): string {
  const place = path === undefined ? "" : `${locationOf({ file: path, line })} `;
  // A file's name may hold line breaks and terminal escapes.
  return `${place}${message}`.replace(/\p{Cc}/gu, "?");
}
